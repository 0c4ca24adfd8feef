"""What went into a build, so that it serves every tree that has the same.

The sandbox counts how often the build read each file. One that it read once, and that the
wheel has unchanged, was only copied: a run takes that from its own tree. A module that was also
compiled, imported or searched for a version was read again.
"""

import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping

import msgspec

from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.wheels import Unpacked
from faultbook.repositories.dates import Tag
from faultbook.repositories.entries import GitTree

NEEDS_COMPILING = re.compile(r".*\.(c|cc|cpp|cxx|h|hh|hpp|pyx|pxd|pxi|rs|f|f90)")

_DOES_NOTHING = re.compile(
    rb"(\s|#.*\n|import setuptools|from setuptools import setup|if __name__.*:"
    rb"|(setuptools\.)?setup\(\))*"
)
_VERSION_LINE = re.compile(rb"(?im)^\w*version\w* *[:=].*(?:\n[ \t)].*)*")


class Ingredients(msgspec.Struct, frozen=True):
    folder: str
    files: dict[str, str]  # git's id of each
    versions: dict[str, list[bytes]]  # the lines of a module from which only the version came
    homes: list[str]
    listed: list[str]  # the folders in which the names of modules count too
    tag: Tag | None  # if the build asked git
    neighbours: str  # a digest of the names that a pattern such as `*.c` could have matched

    def are_in(self, tree: GitTree, tag: Tag) -> bool:
        entries = tree.entries
        return (
            self.tag in (None, tag)
            and all(
                path in entries and entries[path].id == blob for path, blob in self.files.items()
            )
            and all(_version_lines(tree, path) == lines for path, lines in self.versions.items())
            and all(h in entries or any(p.startswith(f"{h}/") for p in entries) for h in self.homes)
            and _neighbours(tree, self.folder, self.files, self.listed) == self.neighbours
        )


def ingredients_of(
    project: Project,
    tag: Tag,
    wheel: Unpacked | None,
    opened: Mapping[str, int] | None,
    is_test_file: Callable[[str], bool],
) -> Ingredients:
    """`opened` is None on a machine whose sandbox cannot count. Then any file may have been."""
    tree, folder = project.tree, project.folder
    assert isinstance(tree, GitTree)
    asked_git = opened is None or any(path.startswith(".git/") for path in opened)
    copied, is_simple = set(wheel.copied if wheel else ()), not wheel or wheel.is_only_metadata
    if opened is not None and not is_simple:
        # A compiler can get at a file by ways that are not counted, as through an archive.
        stems = {path.partition(".")[0] for path in (wheel.made if wheel else ())}
        sources = (
            p for p in copied if NEEDS_COMPILING.fullmatch(p) or p.partition(".")[0] in stems
        )
        opened = {**opened, **dict.fromkeys(sources, 2)}
    if opened is None:
        code = (path for path in tree.files if not (path.endswith(".py") and is_test_file(path)))
        opened = {p: 1 + (not is_simple or bool(_version_lines(tree, p))) for p in code}
    read = [p for p, times in opened.items() if p in tree.files and (times > 1 or p not in copied)]
    # A backend reads a module for its version. Code of the project's own may take anything from it.
    scripts = (tree.files[path] for path in read if path.endswith(".py") and path not in copied)
    is_declared = is_simple and all(map(_DOES_NOTHING.fullmatch, scripts))
    modules = (path for path in read if is_declared and path in copied)
    versions = {path: lines for path in modules if (lines := _version_lines(tree, path))}
    files = {path: tree.entries[path].id for path in read if path not in versions}
    homes = wheel.homes if wheel else []
    listed = homes if wheel and wheel.has_generated_text else []
    names = _neighbours(tree, folder, files, listed)
    return Ingredients(folder, files, versions, homes, listed, tag if asked_git else None, names)


def _version_lines(tree: GitTree, path: str) -> list[bytes]:
    return _VERSION_LINE.findall(tree.files.get(path, b"")) if path.endswith(".py") else []


def _neighbours(tree: GitTree, folder: str, files: Mapping[str, str], listed: list[str]) -> str:
    """Digest the names at the project's top, and those like an ingredient's below that."""
    start = "" if folder == "." else f"{folder}/"

    def kind(path: str) -> tuple[str, str]:
        top, is_below, _ = path.removeprefix(start).partition("/")
        return (top, posixpath.splitext(path)[1]) if is_below else ("", "")

    kinds = {("", ""), *map(kind, files)}
    others = (p for p in tree.entries if not p.endswith(".py") or p == f"{start}setup.py")
    names = [path for path in others if path.startswith(start) and kind(path) in kinds]
    names += [path for path in tree.entries if path.startswith(tuple(listed))]
    return hashlib.sha256(repr(names).encode()).hexdigest()
