"""Small wrong variants of a fixed source. Each changes one line, and keeps every other byte."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from faultbook.base.syntax import lines_of, parse
from faultbook.base.text import source_lines
from faultbook.evidence.diffs import touched_lines

MAX_MUTANTS = 80

_OPERATORS: dict[type[ast.AST], tuple[str, ...]] = {  # the operator, and then its replacements
    ast.Lt: ("<", "<=", ">="),
    ast.LtE: ("<=", "<", ">"),
    ast.Gt: (">", ">=", "<="),
    ast.GtE: (">=", ">", "<"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "//"),
    ast.Div: ("/", "*", "//"),
    ast.FloorDiv: ("//", "*", "/"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.LShift: ("<<", ">>"),
    ast.RShift: (">>", "<<"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise, ast.Delete)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Mutant(NamedTuple):
    line: int
    original: str
    changed: str
    in_repair: bool
    source: str


class _Edit(NamedTuple):
    line: int
    start: int  # in UTF-8 bytes, as the parser counts
    end: int
    text: str


def mutants_of(
    fixed: str, broken: str, solution_in: Callable[[ast.Module, set[int]], list[ast.stmt]]
) -> list[Mutant]:
    """Mutate the statements that `solution_in` picks, the repair's lines first."""
    tree = parse(fixed)
    if tree is None:
        return []
    lines = _LINE.findall(fixed.removeprefix("\ufeff"))
    encoded = [line.encode() for line in lines]
    repair = touched_lines(source_lines(broken), source_lines(fixed))
    solution = solution_in(tree, repair)
    owners = {e: s for s in solution for node in _nodes(s, encoded) for e in _edits(node, encoded)}
    mutants: dict[tuple[int, str], Mutant] = {}
    for edit in _chosen(sorted(owners), repair):
        old = encoded[edit.line - 1]
        new = (old[: edit.start] + edit.text.encode() + old[edit.end :]).decode()
        mutated = [*lines[: edit.line - 1], new, *lines[edit.line :]]
        if new.encode() != old and parse("".join(mutated[n - 1] for n in lines_of(owners[edit]))):
            texts = (lines[edit.line - 1].rstrip("\r\n"), new.rstrip("\r\n"))
            mutant = Mutant(edit.line, *texts, edit.line in repair, "".join(mutated))
            mutants.setdefault((edit.line, new), mutant)
    return list(mutants.values())


def repair_mutants(fixed: str, broken: str) -> list[Mutant]:
    """Mutate only the lines that the repair touched: the rest of a real module is not its doing."""

    def touched(module: ast.Module, repair: set[int]) -> list[ast.stmt]:
        return [statement for statement in module.body if repair.intersection(lines_of(statement))]

    return [m for m in mutants_of(fixed, broken, touched) if m.in_repair]


def _chosen(edits: list[_Edit], repair: set[int]) -> list[_Edit]:
    first = _spread([edit for edit in edits if edit.line in repair], MAX_MUTANTS)
    return first + _spread([e for e in edits if e.line not in repair], MAX_MUTANTS - len(first))


def _spread(edits: list[_Edit], most: int) -> list[_Edit]:
    return edits if len(edits) <= most else [edits[i * len(edits) // most] for i in range(most)]


def _nodes(statement: ast.stmt, lines: list[bytes]) -> Iterator[ast.AST]:
    """All but prints and annotations, which no check sees."""
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.JoinedStr):
            fields = (part.value for part in node.values if isinstance(part, ast.FormattedValue))
            pending += [field for field in fields if _is_in_place(field, lines)]
        elif not _is_print(node):
            yield node
            annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
            pending += [child for child in ast.iter_child_nodes(node) if child not in annotations]


def _is_in_place(node: ast.expr, lines: list[bytes]) -> bool:
    """Before Python 3.12, an expression in an f-string can be given the wrong position."""
    text = b"".join(lines[node.lineno - 1 : node.lineno])[node.col_offset : node.end_col_offset]
    found = parse(text.decode(errors="replace"))
    return found is not None and [*map(ast.dump, found.body)] == [ast.dump(ast.Expr(node))]


def _edits(node: ast.AST, lines: list[bytes]) -> Iterator[_Edit]:
    """Change an operator, a constant by one, a negation or a builtin, or drop a statement."""
    match node:
        case ast.Compare(left, operators, rights):
            for operator, before, after in zip(operators, [left, *rights], rights, strict=False):
                yield from _swap(operator, before, after, lines)
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            yield from _swap(operator, left, right, lines)
        case ast.BoolOp(operator, operands):
            for before, after in zip(operands, operands[1:], strict=False):  # noqa: RUF007
                yield from _swap(operator, before, after, lines)
        case ast.UnaryOp(ast.Not() | ast.USub()):
            if sign := re.match(rb"not\s*|-", lines[node.lineno - 1][node.col_offset :]):
                yield _Edit(node.lineno, node.col_offset, node.col_offset + sign.end(), "")
        case ast.Constant(bool(truth)):
            yield from _replace(node, str(not truth))
        case ast.Constant(int(number) | float(number)) if number < 1e15:
            yield from _replace(node, repr(number + 1))
            yield from _replace(node, repr(number - 1))
        case ast.Call(ast.Name(name) as function) if name in _OPPOSITES:
            yield from _replace(function, _OPPOSITES[name])
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            if isinstance(test, ast.Name | ast.Call | ast.Attribute | ast.Subscript):
                yield _Edit(test.lineno, test.col_offset, test.col_offset, "not ")
        case ast.Break() | ast.Continue():
            yield from _replace(node, "pass")
    if isinstance(node, _DROPPABLE) and not _does_nothing(node):
        yield from _replace(node, "pass")
        if node.end_lineno != node.lineno:
            yield _Edit(node.lineno, node.col_offset, node.col_offset, "if False: ")


def _is_print(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
    return False


def _replace(node: ast.expr | ast.stmt, text: str) -> Iterator[_Edit]:
    if node.lineno == node.end_lineno and node.end_col_offset is not None:
        yield _Edit(node.lineno, node.col_offset, node.end_col_offset, text)


def _swap(
    operator: ast.AST, before: ast.expr, after: ast.expr, lines: list[bytes]
) -> Iterator[_Edit]:
    """The parser gives operators no position, but only brackets and comments lie beside one."""
    symbol, *replacements = _OPERATORS.get(type(operator), ("",))
    pattern = re.compile(rb"\s+".join(re.escape(word.encode()) for word in symbol.split()))
    for number in range(before.end_lineno or before.lineno, after.lineno + 1):
        line = lines[number - 1]
        start = (before.end_col_offset or 0) if number == before.end_lineno else 0
        gap = line[start : after.col_offset if number == after.lineno else None].partition(b"#")[0]
        if found := pattern.search(gap):
            span = (start + found.start(), start + found.end())
            yield from (_Edit(number, *span, text) for text in replacements)
            return
