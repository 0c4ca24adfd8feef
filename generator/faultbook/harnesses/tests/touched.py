"""Finding the tests that a commit added or changed.

A test also changes with what it uses: its list of parameters, a fixture, a helper, a base class
or a data file. Those are followed by name. A test found in error costs only a run, since a case
keeps just those that go from failing to passing.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

from faultbook.base.test_ids import TestId
from faultbook.harnesses.tests.definitions import Definition, definitions_in
from faultbook.repositories.changelogs import is_news
from faultbook.repositories.entries import GitTree, changed_paths
from faultbook.repositories.inline_tests import docstrings_in, doctests_in, examples_in
from faultbook.repositories.model import Repository

Found = tuple[str, Definition]  # with its module's path

_TEST_MODULE = re.compile(r"(.*/)?(test[^/]*|[^/]*_tests?)\.py")
_PACKAGE_FILE = re.compile(r"(.*/)?(conftest|__init__)\.py")
# pytest and unittest apply these to every test beside them, which need not name them.
_IMPLICIT_NAME = re.compile(r"|pytestmark|pytest_generate_tests|set[uU]p.*|tear[dD]own.*")


def touched_tests(old: GitTree, new: GitTree, repository: Repository) -> list[str]:
    """List node ids, without parameters. pytest may not collect every one."""
    suite = _Suite(new, repository)
    waiting: list[Found] = []
    for path in changed_paths(old, new):
        if path in new.files and repository.is_test_file(path):
            waiting += suite.changes_in(path, old.files.get(path, b""))
    found = set()
    while waiting:
        if (next_one := waiting.pop()) not in found:
            found.add(next_one)
            waiting += suite.dependents(*next_one)
    return outermost({node_id for each in found if (node_id := suite.node_id(*each))})


def touched_doctests(old: GitTree, new: GitTree) -> list[str]:
    """List the doctests whose examples changed, but for those of code that is new."""
    touched = []
    for path in (path for path in changed_paths(old, new) if not is_news(path)):
        if doctests := doctests_in(path, new):
            is_module = path.endswith(".py")
            before = docstrings_in(path, old) if is_module else doctests_in(path, old)
            touched += [
                name
                for name, text in doctests.items()
                if (name in before or not is_module)
                and not examples_in(text) <= examples_in(before.get(name, ""))
            ]
    return touched


def outermost(node_ids: set[str]) -> list[str]:
    """Drop each id that lies within another."""
    return sorted(
        node_id
        for node_id in node_ids
        if node_ids.isdisjoint({*TestId.parse(node_id).lineage} - {node_id})
    )


class _Suite:
    """One version's test modules. Only those that hold a wanted word are parsed."""

    def __init__(self, tree: GitTree, repository: Repository) -> None:
        self.tree, self.repository = tree, repository
        self.paths = repository.test_modules(tree.files)
        self.source = functools.cache(tree.files.__getitem__)

    def changes_in(self, path: str, old_source: bytes) -> list[Found]:
        if not self._is_module(path):
            return self._readers_of(path)
        before: dict[tuple[str, ...], list[Definition]] = {}
        for definition in definitions_in(old_source):
            before.setdefault(definition.place, []).append(definition)
        return [
            (path, definition)
            for definition in self._definitions(path)
            if not any(map(definition.means_the_same_as, before.get(definition.place, ())))
        ]

    def dependents(self, path: str, changed: Definition) -> Iterator[Found]:
        if changed.scope:
            yield from self._dependents_of_member(path, changed)
        elif not changed.is_test:
            for other in self._modules_that_see(path, changed):
                users = (each for each in self._definitions(other) if changed.name in each.words)
                yield from ((other, user) for user in users)

    def node_id(self, path: str, changed: Definition) -> str | None:
        """Name the tests that this definition is, or applies to."""
        if _PACKAGE_FILE.fullmatch(path):
            return None
        if changed.is_test or changed.kind == "class":
            classes = changed.scope if changed.is_test else changed.place
            is_collected = not classes or self._is_test_class(path, classes)
            return str(TestId(path, changed.place)) if is_collected else None
        if changed.scope or not _TEST_MODULE.fullmatch(path):
            return None
        # The project may have other names for its tests, and then pytest must choose.
        has_usual_names = any(each.is_test or each.scope for each in self._definitions(path))
        return path if _is_implicit(changed) or not has_usual_names else None

    def _dependents_of_member(self, path: str, changed: Definition) -> Iterator[Found]:
        header = self._header(path, changed.scope)
        if changed.is_test:
            for other, heir in self._heirs(path, header):
                yield other, replace(changed, scope=heir.place)
            return
        siblings = [each for each in self._definitions(path) if each.scope == changed.scope]
        users = [each for each in siblings if changed.name in each.words and each != changed]
        yield from ((path, user) for user in users)
        if _is_implicit(changed) or not users or not any(each.is_test for each in siblings):
            yield path, header

    def _heirs(self, path: str, header: Definition) -> Iterator[Found]:
        for other in self._modules_that_see(path, header):
            for each in self._definitions(other):
                if each.kind == "class" and header.name in each.words:
                    yield other, each

    def _modules_that_see(self, path: str, definition: Definition) -> list[str]:
        if definition.kind == "import" or not definition.name:
            return [path]
        is_shared = not _TEST_MODULE.fullmatch(path) and definition.is_fixture
        stem = b"" if is_shared or path.endswith("__init__.py") else _stem(path).encode()
        name = definition.name.encode()
        holders = (p for p in self.paths if name in self.source(p) and stem in self.source(p))
        return list({path, *holders})

    def _readers_of(self, data_file: str) -> list[Found]:
        """Find what names a data file, or else the nearest folder around it."""
        *folders, name = data_file.split("/")
        # The top folder of all the tests is no clue.
        folders = folders if data_file in self.repository.test_files else folders[1:]
        for clue in (name, _stem(name), *reversed(folders)):
            quoted = re.compile(rf"""["'/]{re.escape(clue)}["'/]""")
            readers = [
                (path, definition)
                for path in self.paths
                if clue.encode(errors="replace") in self.source(path) and path != data_file
                for definition in self._definitions(path)
                if quoted.search(definition.text)
            ]
            if readers:
                return readers
        return []

    def _is_module(self, path: str) -> bool:
        """Tell code from data, which may be Python too."""
        if not path.endswith(".py"):
            return False
        if _TEST_MODULE.fullmatch(path) or _PACKAGE_FILE.fullmatch(path):
            return True
        if any(each.is_test or each.is_fixture for each in self._definitions(path)):
            return True
        stem = re.escape(_stem(path).encode(errors="replace"))
        imported = re.compile(rb"^\s*(from|import) .*\b%b\b" % stem, re.MULTILINE)
        return any(imported.search(self.source(other)) for other in self.paths)

    def _is_test_class(self, path: str, place: tuple[str, ...]) -> bool:
        """Judge by its name, unless it has a base: a subclass of TestCase may have any name."""
        header = self._header(path, place).text
        return place[-1].startswith("Test") or not re.search(r"class _\((object)?\)", header)

    def _header(self, path: str, place: tuple[str, ...]) -> Definition:
        return next(d for d in self._definitions(path) if d.kind == "class" and d.place == place)

    def _definitions(self, path: str) -> tuple[Definition, ...]:
        return definitions_in(self.source(path))


def _is_implicit(definition: Definition) -> bool:
    is_automatic = definition.is_fixture and "autouse" in definition.words
    return is_automatic or _IMPLICIT_NAME.fullmatch(definition.name) is not None


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
