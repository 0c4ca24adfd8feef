"""A repository's releases: the tags that name one, and which of them descend from which."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from packaging.version import InvalidVersion, Version

from faultbook.repositories.git import Git

_FIELDS = "%(refname:strip=2) %(objectname)"
_NUMBER = re.compile(r"(?<!\d)(?=\d)")


@dataclass(frozen=True)
class Release:
    """One commit that was released, perhaps under several tags."""

    commit: str
    tags: tuple[str, ...] = field(compare=False)  # the highest version last
    version: Version = field(compare=False)  # that highest
    time: int = field(compare=False)  # of the commit, in seconds
    mark: int = field(compare=False)  # a bit of its own
    lineage: int = field(compare=False)  # its mark, and those of the releases that it descends from

    @property
    def name(self) -> str:
        return self.tags[-1]

    def descends_from(self, other: "Release") -> bool:
        """Tell whether the other is among its ancestors, or is this very one."""
        return bool(self.lineage & other.mark)

    def leads_up_to(self, other: "Release") -> bool:
        """Tell whether this is a pre-release of the other, which is a final one."""
        is_early = self.version.is_prerelease and not other.version.is_prerelease
        return is_early and Version(self.version.base_version) == other.version


def releases_in(git: Git, patterns: tuple[str, ...] | None) -> list[Release]:
    """List the releases by version. Without patterns, every tag that is a version names one."""
    versions, tags = {}, dict[str, list[str]]()
    for tag, commit in _tagged_commits(git) if patterns != () else ():
        if patterns and any(fnmatchcase(tag, pattern) for pattern in patterns):
            versions[tag] = _version_within(tag)
        elif not patterns and (version := _version(tag)):
            versions[tag] = version
        else:
            continue
        tags.setdefault(commit, []).append(tag)
    marks = {commit: 1 << index for index, commit in enumerate(tags)}
    releases = []
    for commit, time, lineage in _lineages(git, marks):
        names = tuple(sorted(tags[commit], key=versions.__getitem__))
        releases.append(Release(commit, names, versions[names[-1]], time, marks[commit], lineage))
    return sorted(releases, key=lambda release: (release.version, age_order(release)))


def age_order(release: Release) -> tuple[int, int, str]:
    """Sort by when it was made, so that a new release comes last on whichever line it is."""
    return release.time, release.lineage.bit_count(), release.name


def tags_containing(git: Git, commit: str) -> set[str]:
    return {tag for tag, _ in _tags(git, f"--contains={commit}")}


def tags_before(git: Git, commit: str) -> set[str]:
    """List the tags of a commit and of its ancestors."""
    return {tag for tag, _ in _tags(git, f"--merged={commit}")}


def _tags(git: Git, *filters: str) -> list[list[str]]:
    listed = git.run("for-each-ref", f"--format={_FIELDS}", *filters, "refs/tags")
    return [line.split(" ") for line in listed.decode(errors="replace").split("\n")[:-1]]


def _tagged_commits(git: Git) -> Iterator[tuple[str, str]]:
    """Follow each tag to its commit. One may name a file instead, such as a signing key."""
    tags = _tags(git)
    asked = "".join(f"{object_id}^{{}}\n" for _, object_id in tags).encode()
    answers = git.run("cat-file", "--batch-check", stdin=asked).decode().splitlines()
    for (tag, _), (object_id, kind, *_) in zip(tags, map(str.split, answers), strict=True):
        if kind == "commit":
            yield tag, object_id


def _lineages(git: Git, marks: dict[str, int]) -> Iterator[tuple[str, int, int]]:
    """Yield each of these commits with its time, and the marks of all among its ancestors."""
    command = ("rev-list", "--timestamp", "--parents", "--topo-order", "--reverse", "--stdin")
    rows = git.run(*command, stdin="\n".join(marks).encode()) if marks else b""
    lineages: dict[str, int] = {}
    for time, commit, *parents in map(str.split, rows.decode().splitlines()):
        lineages[commit] = marks.get(commit, 0)
        for parent in parents:
            lineages[commit] |= lineages[parent]
        if commit in marks:
            yield commit, int(time), lineages[commit]


def _version(text: str) -> Version | None:
    with contextlib.suppress(InvalidVersion):
        return Version(text)
    return None


def _version_within(tag: str) -> Version:
    """Read `shop-1.2` and `rel_1_2` as 1.2. Tags with no version are ordered by their age."""
    text = re.sub(r"(?<=\d)[_-](?=\d)", ".", tag)
    ends = (_version(text[start.start() :]) for start in _NUMBER.finditer(text))
    return next(filter(None, ends), None) or Version("0")
