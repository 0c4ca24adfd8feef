"""Following a change's files and lines into another tree."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from faultbook.base.alignment import changes_between
from faultbook.base.text import source_lines
from faultbook.repositories.entries import GitTree

_MAX_FILE_BYTES = 2_000_000


def lines_in(tree: GitTree, path: str) -> list[str]:
    if path not in tree.files or tree.entries[path].size > _MAX_FILE_BYTES:
        return []
    return source_lines(tree.files[path].decode(errors="replace"))


class Lines(NamedTuple):
    """Some lines of today's file, where a fix once made a change."""

    first: int
    last: int
    is_altered: bool  # whether they no longer read as the fix left them


def repaired_lines(
    broken: Sequence[str], fixed: Sequence[str], current: Sequence[str]
) -> Iterator[Lines]:
    """Follow each change of a fix to where its lines are in the current file."""
    since = changes_between(fixed, current)

    def moved(index: int, *, is_end: bool) -> int:
        shift = 0
        for change in since:
            if index < change.old_start:
                break
            if index < change.old_end:
                return change.new_end - 1 if is_end else change.new_start
            shift = change.new_end - change.old_end
        return index + shift

    for _, _, start, end in changes_between(broken, fixed):
        within = [c for c in since if c.old_start <= end and start <= c.old_end]
        if start == end and within:  # it only removed lines, and others have taken their place
            first, last = within[0].new_start, within[-1].new_end - 1
        else:
            first, last = moved(start, is_end=False), moved(end - 1, is_end=True)
        first = max(1, min(first + 1, len(current)))
        yield Lines(first, max(first, last + 1), bool(within))


def present_path(path: str, tree: GitTree) -> str | None:
    """Find a file in another tree, also if it was moved into or out of a folder."""
    if path in tree.files:
        return path
    name = posixpath.basename(path)
    namesakes = [p for p in tree.files if posixpath.basename(p) == name]
    moved = [p for p in namesakes if p.endswith(f"/{path}") or path.endswith(f"/{p}")] or namesakes
    return moved[0] if len(moved) == 1 else None
