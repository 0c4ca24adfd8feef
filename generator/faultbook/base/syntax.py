"""Questions about Python source. Code is parsed here, never run."""

import ast
import functools
import warnings
from collections.abc import Iterator

_MAX_SOURCE = 500_000
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str | bytes) -> ast.Module | None:
    if len(source) > _MAX_SOURCE:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff") if isinstance(source, str) else source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def definitions_of(tree: ast.Module | None) -> dict[str, ast.stmt]:
    """Find the functions and classes at the top of a module, by name."""
    return {s.name: s for s in (tree.body if tree else ()) if isinstance(s, DEFINITIONS)}


@functools.lru_cache(maxsize=4)
def spans_in(source: str) -> list[tuple[str, range]]:
    """List each function and class by its dotted name, with its lines. Inner ones come first."""

    def within(node: ast.AST, prefix: str) -> Iterator[tuple[str, range]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFINITIONS):
                yield from within(child, f"{prefix}{child.name}.")
                yield prefix + child.name, lines_of(child)
            elif not isinstance(child, ast.expr):
                yield from within(child, prefix)

    tree = parse(source)
    return list(within(tree, "")) if tree else []


def lines_of(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


def names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    return set()


def names_needed(statement: ast.stmt) -> set[str]:
    """List the globals that it reads. Its own variables may share names with the harness's."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return ({name.id for name in names} - own) | declared
