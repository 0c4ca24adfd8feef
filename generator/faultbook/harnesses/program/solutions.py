"""Telling a program's solution from its harness and fixtures. Code is parsed here, never run."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Set

from faultbook.base.syntax import DEFINITIONS, lines_of, names_bound, names_needed, parse
from faultbook.base.text import source_lines
from faultbook.execution.guest import literals

_LONG_ASSIGNMENT = re.compile(rf"(?m)^(\w+ = )(.{{{literals.MIN_LINE},}})$")
_EXITS = {"SystemExit", "exit", "_exit", "quit"}


def defining(tree: ast.Module, names: Iterable[str]) -> list[ast.stmt]:
    """Find the top-level statements that define these names, and all that those name in turn."""
    binders = defaultdict(list)
    for statement in tree.body:
        for name in names_bound(statement):
            binders[name].append(statement)
    needed = list(names)
    chosen = set()
    while needed:
        for statement in binders.pop(needed.pop(), ()):
            if statement not in chosen:
                chosen.add(statement)
                needed += names_needed(statement)
    return [statement for statement in tree.body if statement in chosen]


def beside_harness(tree: ast.Module, called: Set[str], repair: Set[int]) -> list[ast.stmt]:
    """Pick a whole program's solution: what is called, or failing that, what the repair touched."""
    if not (solution := defining(tree, called)):
        definitions = (s for s in tree.body if isinstance(s, DEFINITIONS))
        called = {s.name for s in definitions if not repair.isdisjoint(lines_of(s))}
        solution = defining(tree, called)
    # What the harness reads too, such as the number of the variant, is the harness's.
    theirs = set[str]().union(*map(names_needed, set(tree.body).difference(solution))) - called
    return [statement for statement in solution if not names_bound(statement) & theirs]


def beside_main(tree: ast.Module, called: Set[str]) -> list[ast.stmt]:
    """Pick a module's statements, less its `__main__` block and what only that block uses."""
    blocks = list(filter(_is_main_block, tree.body))
    demonstration = defining(tree, (name for block in blocks for name in names_needed(block)))
    unused = {*blocks, *demonstration}.difference(defining(tree, called))
    return [statement for statement in tree.body if statement not in unused]


def without_harness(source: str, entry: str) -> str | None:
    """Keep the solution alone, with its imports, as a module that can be called."""
    tree = parse(_LONG_ASSIGNMENT.sub(_shortened_if_data, source))
    if tree is None or not (solution := defining(tree, entry.split(".")[:1])):
        return None
    imports = [s for s in tree.body if isinstance(s, ast.Import | ast.ImportFrom)]
    kept = {number for statement in solution + imports for number in lines_of(statement)}
    lines = enumerate(source_lines(source), 1)
    return "".join(f"{line}\n" if number in kept else "\n" for number, line in lines)


def _shortened_if_data(assignment: re.Match[str]) -> str:
    """Stand a 0 in for a line of fixtures, which names nothing and is most of the time to parse."""
    try:
        literals.as_json(assignment[2])
    except ValueError:
        return assignment[0]
    return f"{assignment[1]}0"


def without_own_harness(source: str, entry: str) -> str:
    """Blank the statements with which a whole program calls its entry and then exits.

    All else stays, since `defining` cannot see every way in which a solution is built up. A
    module that does not exit as it loads is given back as it is.
    """
    tree = parse(source) if any(name in source for name in _EXITS) else None
    name = entry.partition(".")[0]
    if tree is None or not (solution := defining(tree, [name])):
        return source
    after = [s for s in tree.body[tree.body.index(solution[-1]) + 1 :] if not _is_main_block(s)]
    # Each statement that is run, with the definitions that it reaches.
    reach = {
        s: [s, *defining(tree, names_needed(s))] for s in after if not isinstance(s, DEFINITIONS)
    }
    exiting = {s for s, reached in reach.items() if any(map(_exits, {*reached} - {*solution}))}
    if not exiting:
        return source
    blank: set[int] = set()
    unset: set[str] = set()
    for statement, reached in reach.items():
        needs = set[str]().union(*map(names_needed, reached))
        if statement in exiting or name in needs or needs & unset:
            blank.update(lines_of(statement))
            unset |= _names_stored(statement)
    lines = enumerate(source_lines(source), 1)
    return "".join("\n" if number in blank else f"{line}\n" for number, line in lines)


def close_gaps(source: str) -> str:
    """Close the gaps that `without_harness` leaves, where line numbers no longer matter."""
    tree = parse(source)
    if tree is None:
        return source
    lines = source_lines(source)
    kept = sorted({number for statement in tree.body for number in lines_of(statement)})
    gaps = (min(2, after - number - 1) for number, after in itertools.pairwise([*kept, 0]))
    return "".join(lines[n - 1] + "\n" + "\n" * gap for n, gap in zip(kept, gaps, strict=True))


def _is_main_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in names_needed(statement)


def _exits(statement: ast.stmt) -> bool:
    """Tell whether it can end the program, other than for want of a module."""
    nodes = list(ast.walk(statement))
    if isinstance(statement, ast.Try) and isinstance(
        statement.body[0], ast.Import | ast.ImportFrom
    ):
        return False
    return any(getattr(node, "id", getattr(node, "attr", None)) in _EXITS for node in nodes)


def _names_stored(statement: ast.stmt) -> set[str]:
    """List the names that it assigns, in a loop too."""
    nodes = list(ast.walk(statement))
    return {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
