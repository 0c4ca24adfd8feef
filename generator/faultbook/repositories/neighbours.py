"""Find the test files that a patch must not break: the fix's, and those for the code it touched."""

import posixpath
import re
from collections.abc import Iterable

from faultbook.repositories.definitions import definitions_in
from faultbook.repositories.entries import GitTree
from faultbook.repositories.history import History, package_of
from faultbook.repositories.overlay import changed_tests

_WORD = re.compile(rb"\w+")
_HAS_TESTS = re.compile(rb"(?m)^\s*((async +)?def +test|class +\w*Test|class .*Test)")


def neighbouring_files(history: History, tests: Iterable[str]) -> list[str]:
    """List them. `tests` are the case's own node ids. A file found in error costs only a run."""
    fix, tree, repository = history.changes["fixed"], history.trees["fixed"], history.repository
    named = {test.partition("::")[0] for test in tests}
    named.update(changed_tests(fix.before, fix.after, repository))
    code = [_Module(path, fix.before, fix.after) for path in history.repaired_files()]
    found = []
    for path in tree.files:
        if path.endswith(".py") and (path in named or repository.is_test_file(path)):
            source = tree.files[path]
            words = set(_WORD.findall(source))
            is_near = path in named or any(each.is_tested_in(path, words) for each in code)
            if is_near and _HAS_TESTS.search(source) and not path.endswith("conftest.py"):
                found.append(path)
    return found


class _Module:
    """A file that the fix touched."""

    def __init__(self, path: str, *trees: GitTree) -> None:
        self.name = posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
        self.package = package_of(path, trees[-1]).encode(errors="replace")
        sources = [tree.files.get(path, b"") for tree in trees] if path.endswith(".py") else []
        defined = (each for source in sources for each in definitions_in(source))
        # A package may offer them under its own name.
        names = {d.name for d in defined if d.kind in ("function", "class") and not d.scope}
        self.words = {name.encode(errors="replace") for name in {self.name, *names} if sources}

    def is_tested_in(self, path: str, words: set[bytes]) -> bool:
        """Tell whether a test file is named after it, or uses it or anything that it defines."""
        stem = self.name.strip("_")
        is_named = stem and re.search(rf"(^|[/_]){re.escape(stem)}[/_.]", path)
        return bool(is_named) or (self.package in words and not self.words.isdisjoint(words))
