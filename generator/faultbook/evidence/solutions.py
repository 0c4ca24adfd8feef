"""Telling a program's solution from its harness and fixtures. Code is parsed here, never run."""

import ast
import warnings
from collections import defaultdict

from faultbook.records.validation import source_lines

_MAX_SOURCE = 500_000
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str) -> ast.Module | None:
    if len(source) > _MAX_SOURCE:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def solution_of(tree: ast.Module, entry: str) -> list[ast.stmt]:
    """The top-level statements that define the entry function and all that it names."""
    binders = defaultdict(list)
    for statement in tree.body:
        for name in names_bound(statement):
            binders[name].append(statement)
    needed = [entry.partition(".")[0]]
    chosen = set()
    while needed:
        for statement in binders.pop(needed.pop(), ()):
            if statement not in chosen:
                chosen.add(statement)
                needed += names_needed(statement)
    return [statement for statement in tree.body if statement in chosen]


def without_harness(source: str, entry: str) -> str | None:
    """The solution alone, with its imports, as a module that can be called."""
    tree = parse(source)
    if tree is None or not (solution := solution_of(tree, entry)):
        return None
    imports = [s for s in tree.body if isinstance(s, ast.Import | ast.ImportFrom)]
    kept = {number for statement in solution + imports for number in lines_of(statement)}
    lines = enumerate(source_lines(source), 1)
    return "".join(f"{line}\n" if number in kept else "\n" for number, line in lines)


def lines_of(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


def names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    return set()


def names_needed(statement: ast.stmt) -> set[str]:
    """The globals that it reads. A function's own variables may share names with the harness's."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return ({name.id for name in names} - own) | declared
