"""Comparing two editions of a test as text, where no run can."""

import ast
import functools
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from faultbook.base.syntax import lines_of, parse
from faultbook.base.test_ids import TestId
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.harnesses.tests.namesakes import source_of
from faultbook.repositories.entries import GitTree
from faultbook.repositories.inline_tests import examples_in, is_doctest

_ASSERTS = re.compile(r"(assert |with .*\b(raises|warns|deprecated_call|assert)|[\w.]*assert)")
_DENIES = re.compile(r"assert_?(Not|False|IsNot|not)")
_PATCHES = ("setattr", "delattr", "patch", "object")  # whose strings are names

# The literals of one statement or one row of a table. Renaming things does not change them.
Values = tuple[str, ...]


def statement_at(place: str | None, tree: GitTree) -> ast.stmt | None:
    """Find the innermost statement at a `path:line`."""
    path, _, line = (place or "").rpartition(":")
    return _statement_at(int(line), tree.files[path]) if path in tree.files else None


@functools.lru_cache(maxsize=16)  # a thousand parameters may fail at one line
def _statement_at(line: int, source: bytes) -> ast.stmt | None:
    around = (each for each in _statements(parse(source)) if line in lines_of(each))
    return min(around, key=lambda each: len(lines_of(each)), default=None)


def assertion_of(test: TestId, failed_at: str | None, tree: GitTree) -> ast.stmt | None:
    """Find the assertion at which a test failed, or the next that it would have come to."""
    if (failing := statement_at(failed_at, tree)) is None:
        return None
    own = _statements(_parsed(source_of(test, tree)))
    heads = list(map(_head, own))
    later = own[heads.index(_head(failing)) :] if _head(failing) in heads else own
    return next((each for each in later if _ASSERTS.match(_head(each))), failing)


def has_statement(test: TestId, tree: GitTree, statement: ast.stmt) -> bool:
    return _head(statement) in map(_head, _statements(_parsed(source_of(test, tree))))


def values_of(test: TestId, tree: GitTree) -> Counter[Values]:
    """Count what a test gives and expects, in its own text and in the tables that it names."""
    source = source_of(test, tree)
    if is_doctest(test.function, tree):
        return Counter((*_literals([parse(c) or ast.Pass()]), w) for c, w in examples_in(source))
    words = set(re.findall(r"\w+", source))
    definitions = definitions_in(tree.files.get(test.file, b""))
    tables = (each.text for each in definitions if each.kind == "statement" and each.name in words)
    statements = (each for text in (source, *tables) for each in _statements(_parsed(text)))
    return Counter(filter(None, (row for each in statements for row in rows_of(each))))


def rows_of(statement: ast.stmt) -> Iterator[Values]:
    """Give the values of a statement without its block, and those of each row of a table apart."""
    parts = [part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt)]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return  # a docstring
    if isinstance(statement, ast.Assert):
        parts = [statement.test]
    elif not _ASSERTS.match(_head(statement)):
        tables = (
            n for part in parts for n in ast.walk(part) if isinstance(n, ast.List | ast.Tuple)
        )
        if table := max(tables, key=lambda each: len(list(ast.walk(each))), default=None):
            yield from (_literals([row]) for row in table.elts)
            return
    yield _literals(parts)


def _literals(parts: Iterable[ast.AST]) -> Values:
    nodes = [node for part in parts for node in ast.walk(part)]
    calls = (node for node in nodes if isinstance(node, ast.Call))
    names = {a for c in calls if ast.unparse(c.func).endswith(_PATCHES) for a in c.args[:2]}
    found = []
    for node in nodes:
        if isinstance(node, ast.Constant):
            found += [] if node in names and isinstance(node.value, str) else [repr(node.value)]
        elif isinstance(node, ast.Not | ast.NotEq | ast.IsNot | ast.NotIn):
            found.append("not")
        elif isinstance(node, ast.Attribute) and node.attr.startswith("assert"):
            found += ["not"] * bool(_DENIES.match(node.attr)) + ["None"] * ("None" in node.attr)
    return tuple(sorted(found))


def _parsed(text: str) -> ast.Module | None:
    return parse(textwrap.dedent(text)) or parse(f"if True:\n{text}")


def _statements(module: ast.Module | None) -> list[ast.stmt]:
    found = (each for each in (ast.walk(module) if module else ()) if isinstance(each, ast.stmt))
    return sorted(found, key=lambda each: each.lineno)


def _head(statement: ast.stmt) -> str:
    return ast.unparse(statement).partition("\n")[0]
