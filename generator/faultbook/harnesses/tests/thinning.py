"""Emptying the bodies of a module's other tests, which pytest would rewrite in every run.

That is a third of a run with 30 tests in the module, and most of one with hundreds.
"""

import ast
from collections.abc import Container, Iterator

from faultbook.base.syntax import lines_of, parse

_WORTH_A_CONTROL = 40  # lines. The thinned module must be run once on the broken version.


def thinned(source: bytes, wanted: Container[str]) -> bytes:
    """Keep the tests with these names, and any that is used. No line moves."""
    module, lines = parse(source), source.splitlines(keepends=True)
    names = (
        [node for node in ast.walk(module) if isinstance(node, ast.Name | ast.Attribute)]
        if module
        else []
    )
    used = {node.id if isinstance(node, ast.Name) else node.attr for node in names}
    emptied = 0
    for test in _tests_in(module.body if module else []):
        start, end = lines_of(test.body[0]).start - 1, lines_of(test).stop - 1
        indent = lines[start][: test.body[0].col_offset]
        if test.name not in wanted and test.name not in used and not indent.strip():
            lines[start:end] = [indent + b"pass\n", *[b"\n"] * (end - start - 1)]
            emptied += end - start + 1
    return b"".join(lines) if emptied >= _WORTH_A_CONTROL else source


def _tests_in(body: list[ast.stmt]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from _tests_in(statement.body)
        elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            is_fixture = any("fixture" in ast.dump(each) for each in statement.decorator_list)
            if statement.name.startswith("test") and not is_fixture:
                yield statement
