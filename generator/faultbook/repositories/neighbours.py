"""Find the test files that a patch must not break: the fix's, and those for the code it touched."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from faultbook.repositories.definitions import definitions_in
from faultbook.repositories.history import History, package_of
from faultbook.repositories.overlay import changed_tests

_WORD = re.compile(rb"\w+")
_HAS_TESTS = re.compile(rb"(?m)^[ \t]*((async +)?def +test|class .*Test)")


class _Names(NamedTuple):
    """The names by which tests reach some code. They must name its package too, if it has one."""

    package: bytes | None
    names: set[bytes]

    def are_among(self, words: set[bytes]) -> bool:
        return (self.package is None or self.package in words) and not self.names.isdisjoint(words)


def neighbouring_files(history: History, tests: Iterable[str]) -> list[str]:
    """List them. `tests` are the case's own node ids. A file found in error costs only a run."""
    fix, tree, repository = history.changes["fixed"], history.trees["fixed"], history.repository
    named = {test.partition("::")[0] for test in tests}
    named.update(changed_tests(fix.before, fix.after, repository))
    sources = {path: tree.files[path] for path in tree.files if path.endswith(".py")}
    words = {path: set(_WORD.findall(source)) for path, source in sources.items()}
    test_files = {
        path
        for path, source in sources.items()
        if (path in named or repository.is_test_file(path) or _stem(path) == "tests")
        and _stem(path) != "conftest"
        and _HAS_TESTS.search(source)
    }
    touched = history.repaired_files()
    code = [_names_of(path, history) for path in touched if path.endswith(".py")]
    # Tests also reach it through a fixture, or through another module.
    users = [p for p in sources.keys() - test_files if any(c.are_among(words[p]) for c in code)]
    code += [_users_in(path, history, code) for path in users]
    return sorted(
        path
        for path in test_files
        if path in named
        or any(_is_named_after(path, module) for module in touched)
        or any(each.are_among(words[path]) for each in code)
    )


def _names_of(path: str, history: History) -> _Names:
    """Give a module's name and all that it defines, which its package may offer as its own."""
    fix = history.changes["fixed"]
    sources = (tree.files.get(path, b"") for tree in (fix.before, fix.after))
    defined = (each for source in sources for each in definitions_in(source) if not each.scope)
    names = {_stem(path), *(each.name for each in defined if each.kind in ("function", "class"))}
    return _Names(_encoded(package_of(path, fix.after)), set(map(_encoded, names)))


def _users_in(path: str, history: History, code: list[_Names]) -> _Names:
    """Name the definitions of a module that use this code."""
    tree, wanted = history.trees["fixed"], set[bytes]().union(*(each.names for each in code))
    defined = (d for d in definitions_in(tree.files[path]) if d.kind in ("function", "class"))
    names = {_encoded(d.place[0]) for d in defined if wanted & set(map(_encoded, d.words))}
    return _Names(None if _stem(path) == "conftest" else _encoded(package_of(path, tree)), names)


def _is_named_after(test_file: str, module: str) -> bool:
    stem = _stem(module).strip("_")
    return bool(stem and re.search(rf"(^|[/_]){re.escape(stem)}[/_.]", test_file))


def _stem(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]


def _encoded(name: str) -> bytes:
    return name.encode(errors="replace")
