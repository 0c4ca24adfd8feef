"""Letting an old test file load, though some name that it imports is gone."""

import ast
import posixpath
import re
from collections import Counter

from faultbook.base.test_ids import TestId
from faultbook.evidence.model import Outcome
from faultbook.repositories.entries import GitTree, with_files

_FAILED_IMPORT = re.compile("ImportError|ModuleNotFoundError")


def past_failed_imports(tree: GitTree, outcome: Outcome) -> GitTree | None:
    """Make the imports optional where one kept a test from showing anything, if any did."""
    stopped = {
        path
        for seen in outcome.observations
        if seen.test and not seen.is_evidence and _FAILED_IMPORT.search(seen.actual["value"])
        for path in (TestId.parse(seen.check).file, seen.test.path)
    }
    if not stopped:
        return None
    paths = [p for p in tree.files if p in stopped or posixpath.basename(p) == "conftest.py"]
    return with_files(tree, {path: with_optional_imports(tree.files[path]) for path in paths})


def with_optional_imports(source: bytes) -> bytes:
    """Rewrite each import at the top level, so that a name which is missing stays unbound.

    Whatever then uses that name raises `NameError`. Every other line keeps its number.
    """
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source
    lines = source.splitlines(keepends=True)
    spans = [range(each.lineno - 1, each.end_lineno or each.lineno) for each in statements]
    sharers = Counter(index for span in spans for index in span)
    for statement, span in zip(statements, spans, strict=True):
        if (imports := _single_imports(statement)) and all(sharers[i] == 1 for i in span):
            # A `try` needs lines of its own.
            guarded = "".join(f"try: {each}\nexcept ImportError: pass\n" for each in imports)
            padding = [b"\n"] * (len(span) - 1)
            lines[span.start : span.stop] = [f"exec({guarded!a})\n".encode(), *padding]
    return b"".join(lines)


def _single_imports(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import):
        return [ast.unparse(ast.Import([name])) for name in statement.names]
    if isinstance(statement, ast.ImportFrom) and statement.module != "__future__":
        module, level = statement.module, statement.level
        return [ast.unparse(ast.ImportFrom(module, [name], level)) for name in statement.names]
    return []
