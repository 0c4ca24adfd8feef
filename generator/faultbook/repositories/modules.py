"""What a tree's Python modules define and import, read without running them."""

import functools
import posixpath
import re
from collections.abc import Iterable

from faultbook.repositories.entries import Entry, GitTree

_TEST = rb"(?:(?:async +)?def +(?=test)|class +(?=Test(?![a-z])|\w+\(.*Test))(\w+)"
_TESTS, _TESTS_AT_THE_TOP = re.compile(rb"(?m)^[ \t]*" + _TEST), re.compile(rb"(?m)^" + _TEST)
_IMPORT = re.compile(rb"(?m)^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)")
_IMPORTED_NAME = re.compile(rb"(?:^|[(,\n])[ \t]*([\w.]+)")


@functools.lru_cache(maxsize=2**14)  # most files are the same in the next commit
def defines_tests(entry: Entry) -> bool:
    return bool(_TESTS.search(entry.read()))


def tests_at_the_top(entry: Entry) -> set[str]:
    """Name the functions and classes of a module that pytest would take for tests."""
    return {name.decode() for name in _TESTS_AT_THE_TOP.findall(entry.read())}


@functools.lru_cache(maxsize=2**14)
def imports_in(entry: Entry) -> frozenset[str]:
    """List the dotted names that may be modules. A relative one keeps its dots."""
    names = set()
    for origin, listed in _IMPORT.findall(entry.read()):
        start = origin if origin.endswith(b".") or not origin else origin + b"."
        names |= {origin, *(start + name for name in _IMPORTED_NAME.findall(listed))}
    return frozenset(name.decode() for name in names if name)


def dotted_name(path: str, tree: GitTree) -> str:
    """Name a module as it is imported, from the outermost package around it."""
    top = path
    while f"{posixpath.dirname(top)}/__init__.py" in tree.files:
        top = posixpath.dirname(top)
    inner = path[len(top) - len(posixpath.basename(top)) :]
    return inner.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def package_of(path: str, tree: GitTree) -> str:
    """Name the outermost package around a module, or else the module."""
    return dotted_name(path, tree).partition(".")[0]


def importers_of(path: str, tree: GitTree, modules: Iterable[str]) -> list[str]:
    """Find those of the modules that import this one."""
    name, target = dotted_name(path, tree), path.removesuffix(".py")
    stem, as_dotted = name.rpartition(".")[2], target.replace("/", ".")

    def is_meant(written: str, importer: str) -> bool:
        if dots := len(written) - len(written.lstrip(".")):
            place = posixpath.join(importer, *[".."] * dots, *written[dots:].split("."))
            return posixpath.normpath(place) == target
        # The second way leads through a package that has no `__init__.py`.
        return written == name or ("." in written and f".{as_dotted}".endswith(f".{written}"))

    return [
        other
        for other in modules
        if other != path
        and any(w.endswith(stem) and is_meant(w, other) for w in imports_in(tree.entries[other]))
    ]
