"""Join the blocks of code over which an answer is spread. Code is parsed here, never run."""

import ast
import builtins
from collections.abc import Collection, Iterable, Sequence

from faultbook.base.syntax import (
    DEFINITIONS,
    definitions_of,
    lines_of,
    names_bound,
    names_needed,
    parse,
)
from faultbook.base.text import source_lines

_MAX_BLOCKS = 100
_TRYING = {"print", "input", "__name__"}


def joined_blocks(codes: Sequence[str], main: int, wanted: Collection[str]) -> str:
    """Give the main block, with those that prepare for it, supply it or correct it, in order."""
    if (module := parse(codes[main])) is None or len(codes) > _MAX_BLOCKS:
        return codes[main]
    others = {n: tree for n, code in enumerate(codes) if n != main and (tree := parse(code))}
    chosen, taken = {main: codes[main]}, list(module.body)
    own = set(definitions_of(module))

    def is_needed(number: int) -> bool:
        used = {*wanted, *(name for statement in taken for name in names_needed(statement))}
        lacking, tree = used - defined_in(taken), others[number]
        helpers = definitions_of(tree).keys()
        if helpers & lacking or (defined_in(tree.body) & lacking) - vars(builtins).keys():
            return True
        return bool(helpers & used & own) if number > main else _only_prepares(tree)

    while needed := list(filter(is_needed, others)):
        number = needed[-1]
        # A later block may correct a helper. An earlier one's are out of date.
        known = defined_in(taken) if number < main else set()
        kept = _without_demonstration(others.pop(number).body, own, known)
        lines = source_lines(codes[number])
        numbers = sorted({line for statement in kept for line in lines_of(statement)})
        chosen[number] = "".join(f"{lines[line - 1]}\n" for line in numbers)
        taken += kept
    return "".join(chosen[number] for number in sorted(chosen))


def defined_in(statements: Sequence[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    return imported.union(*map(names_bound, statements))


def undefined_in(module: ast.Module | None) -> set[str]:
    statements = module.body if module else []
    return set[str]().union(*map(names_needed, statements)) - defined_in(statements)


def _only_prepares(block: ast.Module) -> bool:
    """Tell whether a block has `import *`, or only imports and calls such as `sys.set…(…)`."""
    if "*" in defined_in(block.body):
        return True
    calls = [s for s in block.body if not isinstance(s, ast.Import | ast.ImportFrom)]
    is_plain = all(isinstance(statement, ast.Expr) for statement in calls)
    return bool(calls) and is_plain and not undefined_in(block)


def _without_demonstration(
    block: Iterable[ast.stmt], own: set[str], known: set[str]
) -> list[ast.stmt]:
    """Drop the statements that try the main block's definitions, or define `known` ones again."""
    kept, trying = list[ast.stmt](), own | _TRYING
    for statement in block:
        if isinstance(statement, DEFINITIONS):
            kept += [statement] * (statement.name not in known)
        elif isinstance(statement, ast.Assert) or defined_in([statement]) & own:
            continue
        elif _reads_at_once(statement) & trying:
            trying |= names_bound(statement)
        else:
            kept.append(statement)
    return kept


def _reads_at_once(statement: ast.stmt) -> set[str]:
    is_lambda = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)
    return set() if is_lambda else names_needed(statement)
