"""Where a commit stands in time: after which tag, and since when some files are as they are."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from faultbook.repositories.git import Git


class Tag(NamedTuple):
    name: str | None
    is_passed: bool  # whether the commit comes after it


def nearest_tag(git: Git, commit: str) -> Tag:
    """Find the last tag that could be a version."""
    described = git.answer("describe", "--tags", "--long", "--match=*[0-9]*", commit)
    if not described:
        return Tag(None, False)
    name, distance, _ = described.rsplit("-", 2)
    return Tag(name, distance != "0")


def last_change(git: Git, commit: str, paths: list[str]) -> date | None:
    literal = (f":(literal){path}" for path in paths)
    listed = git.answer("rev-list", "--max-count=1", "--timestamp", commit, "--", *literal)
    return datetime.fromtimestamp(int(listed.split()[0]), UTC).date() if listed else None
