"""Cutting test modules down to what some tests need, so that the rest cannot stop them loading.

Needs are followed by name, which can err. So a pruned test counts only if it still tells the
broken version from the fixed one.
"""

import ast
import codecs
import functools
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from faultbook.base.syntax import DEFINITIONS, lines_of, parse
from faultbook.base.test_ids import TestId
from faultbook.harnesses.tests.definitions import names_changed_by
from faultbook.repositories.entries import Entry, GitTree, folders_of, with_files
from faultbook.repositories.model import Repository

# pytest and unittest use these unasked.
_IMPLICIT = re.compile(r"pytest_?\w+|set[uU]p\w*|tear[dD]own\w*|collect_ignore\w*|__\w+__")
_ALWAYS_THERE = {*sys.stdlib_module_names, "pytest", "django"}

Import = ast.Import | ast.ImportFrom


def pruned(tree: GitTree, repository: Repository, tests: Iterable[str]) -> GitTree:
    """Blank out what the tests do not use, in their modules and helpers. No line moves."""
    modules = tuple((path, tree.entries[path]) for path in repository.test_modules(tree.files))
    return with_files(tree, _pruned_modules(modules, tuple(tests)))


@functools.lru_cache(maxsize=16)  # every commit of a history has the same tests
def _pruned_modules(
    entries: tuple[tuple[str, Entry], ...], tests: tuple[str, ...]
) -> dict[str, bytes]:
    ids, helpers = list(map(TestId.parse, tests)), dict(entries)
    wanted = {name for test in ids for name in test.names}
    modules: dict[str, _Module] = {}
    reached = {test.file for test in ids}
    while True:
        before = len(wanted), len(modules)
        for path in set(helpers).intersection(_with_files_above(reached)) - modules.keys():
            modules[path] = _Module(helpers[path].read(), is_named=any(t.file == path for t in ids))
        for module in modules.values():
            module.keep_what_is(wanted)
        imported = {name for module in modules.values() for name in module.imported}
        reached.update(path for path in helpers if _stem(path) in imported)
        if (
            before == (len(wanted), len(modules))
            and reached.intersection(helpers) <= modules.keys()
        ):
            return {path: module.rest() for path, module in modules.items()}


class _Module:
    def __init__(self, source: bytes, *, is_named: bool) -> None:
        self.source = source.removeprefix(codecs.BOM_UTF8)  # as the parser's columns count
        self.is_named = is_named
        module = parse(source)
        self.body = module.body if module else []
        self.kept: set[ast.AST] = set()  # statements, and the aliases of imports
        self.own_names: set[str] = set()  # that its kept statements use
        self.imported: set[str] = set()  # every word of its kept imports

    def keep_what_is(self, wanted: set[str]) -> None:
        """Keep all that has one of these names, and add to them what that uses."""
        size = -1
        while size < (size := len(self.kept)):
            for statement in self.body:
                self._consider(statement, wanted)

    def rest(self) -> bytes:
        lines = self.source.splitlines(keepends=True)
        for statement, text in self._replacements(self.body):
            span = lines_of(statement)
            indent = lines[span.start - 1][: statement.col_offset]
            after = lines[span.stop - 2][statement.end_col_offset :].strip()
            if not indent.strip() and after[:1] in (b"", b"#"):  # it has its lines to itself
                blank = [b"\n"] * (len(span) - 1)
                lines[span.start - 1 : span.stop - 1] = [indent + text.encode() + b"\n", *blank]
        return b"".join(lines)

    def _consider(self, statement: ast.stmt, wanted: set[str]) -> None:
        if isinstance(statement, Import):
            for alias in statement.names:
                if alias not in self.kept and self._needs(statement, alias, wanted):
                    self.kept.add(alias)
                    self.imported.update(_words_of_import(statement, alias))
                    wanted.update([f"import {alias.name}", alias.name])
        elif statement not in self.kept and self._is_needed(statement, wanted):
            self._keep(statement, wanted)
        if statement in self.kept and _holds_tests(statement):
            assert isinstance(statement, ast.ClassDef)
            for member in (each for each in statement.body if each not in self.kept):
                if not isinstance(member, DEFINITIONS) or self._is_needed(member, wanted):
                    self._keep(member, wanted)

    def _needs(self, statement: Import, alias: ast.alias, wanted: set[str]) -> bool:
        name = alias.asname or alias.name.partition(".")[0]
        if alias.name == "*" or _words_of_import(statement, alias)[0] == "__future__":
            return True
        if name in self.own_names:  # `import a.b` also binds `a`, which another line may do
            last = alias.name.rpartition(".")[2]
            return bool(alias.asname) or last in wanted or self._is_sole(name, alias, wanted)
        return not self.is_named and f"import {name}" in wanted  # it only hands the name on

    def _is_sole(self, name: str, alias: ast.alias, wanted: set[str]) -> bool:
        aliases = (a for each in self.body if isinstance(each, ast.Import) for a in each.names)
        rivals = [a for a in aliases if a is not alias and a.name.partition(".")[0] == name]
        return not any(a in self.kept or a.name.rpartition(".")[2] in wanted for a in rivals)

    def _is_needed(self, statement: ast.stmt, wanted: set[str]) -> bool:
        names = set(_bound_by(statement))
        if names and not (isinstance(statement, ast.Expr | ast.Assign) and names & _ALWAYS_THERE):
            is_automatic = "autouse" in _words_in(getattr(statement, "decorator_list", []))
            return is_automatic or any(n in wanted or _IMPLICIT.fullmatch(n) for n in names)
        used = {each.id for each in ast.walk(statement) if isinstance(each, ast.Name)}
        return not used.isdisjoint(_ALWAYS_THERE)  # such as `sys.path.append(…)`

    def _keep(self, statement: ast.stmt, wanted: set[str]) -> None:
        self.kept.add(statement)
        parts: Sequence[ast.AST] = [statement]
        if isinstance(statement, ast.ClassDef) and _holds_tests(statement):
            parts = [*statement.decorator_list, *statement.bases, *statement.keywords]
        wanted.update(_words_in(parts))
        for node in (node for part in parts for node in ast.walk(part)):
            if isinstance(node, ast.Name | ast.arg | ast.Constant):
                self.own_names.update(_words_in([node]))
            elif isinstance(node, ast.Attribute):
                wanted.add(f"import {node.attr}")
            elif isinstance(node, Import):
                self.imported.update(w for a in node.names for w in _words_of_import(node, a))
                wanted.update(w for a in node.names for w in (f"import {a.name}", a.name))

    def _replacements(self, body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
        for statement in body:
            if isinstance(statement, Import) and statement not in self.kept:
                names = [alias for alias in statement.names if alias in self.kept]
                if len(names) < len(statement.names):
                    fewer = type(statement)(**{**vars(statement), "names": names})
                    yield statement, ast.unparse(fewer) if names else "pass"
            elif statement not in self.kept:
                yield statement, "" if statement is self.body[0] else "pass"
            elif isinstance(statement, ast.ClassDef) and _holds_tests(statement):
                yield from self._replacements(statement.body)


def _holds_tests(statement: ast.stmt) -> bool:
    members = statement.body if isinstance(statement, ast.ClassDef) else []
    return any(isinstance(m, DEFINITIONS) and m.name.startswith("test") for m in members)


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, DEFINITIONS):
        yield statement.name
        keywords = (n for d in statement.decorator_list for n in ast.walk(d))
        yield from _words_in(
            k.value for k in keywords if isinstance(k, ast.keyword) and k.arg == "name"
        )
    elif isinstance(statement, Import):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in statement.names)
    else:
        yield from names_changed_by(statement)
        for holder in (statement, *getattr(statement, "handlers", ())):
            inner = (each for each in ast.iter_child_nodes(holder) if isinstance(each, ast.stmt))
            yield from (name for each in inner for name in _bound_by(each))


def _words_in(nodes: Iterable[ast.AST]) -> set[str]:
    """List all that may refer to a definition. Strings count, since they name fixtures."""
    words = set()
    for node in (each for top in nodes for each in ast.walk(top)):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.arg(arg=word):
                words.add(word)
            case ast.keyword(arg=str(word)) | ast.Constant(value=str(word)):
                words.add(word)
    return words


def _words_of_import(statement: Import, alias: ast.alias) -> list[str]:
    origin = statement.module if isinstance(statement, ast.ImportFrom) else None
    return f"{origin or ''}.{alias.name}".strip(".").split(".")


def _with_files_above(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        yield path
        for folder in (*folders_of(path), ""):
            yield from (posixpath.join(folder, name) for name in ("conftest.py", "__init__.py"))


def _stem(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py")).removesuffix(".py")
