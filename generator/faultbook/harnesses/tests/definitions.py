"""A test module as a list of definitions, read without running it."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from faultbook.base.syntax import lines_of

_WORD = re.compile(r"\w+")
_BLOCKS = (ast.If, ast.Try, ast.With)  # what these define belongs to the scope around them


@dataclass(frozen=True)
class Definition:
    """A function, an import, another statement, or a class's header without its body."""

    kind: Literal["function", "class", "import", "statement"]
    scope: tuple[str, ...]  # the classes around it
    name: str  # empty if it binds none
    text: str

    @property
    def place(self) -> tuple[str, ...]:
        return (*self.scope, self.name)

    @property
    def is_fixture(self) -> bool:
        return self.kind == "function" and "fixture" in _WORD.findall(
            self.text.partition("def ")[0]
        )

    @property
    def is_test(self) -> bool:
        return self.kind == "function" and self.name.startswith("test") and not self.is_fixture

    @functools.cached_property
    def words(self) -> frozenset[str]:
        """All that it may refer to. Strings count, since they name fixtures and files."""
        return frozenset(_WORD.findall(self.text))

    def means_the_same_as(self, other: "Definition") -> bool:
        """Compare as code, so that a new comment or a formatter's work is no change."""
        return self.text == other.text or _without_layout(self.text) == _without_layout(other.text)


@functools.lru_cache(maxsize=256)  # most modules are the same in the next commit
def definitions_in(source: bytes) -> tuple[Definition, ...]:
    """List the definitions. Source that does not parse has none."""
    try:
        module = _parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ()
    lines = [line.decode(errors="replace") for line in source.splitlines()]
    return tuple(_definitions(module.body, (), lines))


def _definitions(
    body: list[ast.stmt], scope: tuple[str, ...], lines: list[str]
) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            parents = ", ".join(map(ast.unparse, [*node.bases, *node.keywords]))
            marks = "".join(f"@{ast.unparse(mark)}\n" for mark in node.decorator_list)
            yield Definition("class", scope, node.name, f"{marks}class _({parents}): ...")
            yield from _definitions(node.body, (*scope, node.name), lines)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield Definition("function", scope, node.name, _text(node, lines))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                yield Definition("import", scope, name, origin + alias.name)
        elif isinstance(node, _BLOCKS):
            for holder in (node, *getattr(node, "handlers", ())):
                inner = [
                    each for each in ast.iter_child_nodes(holder) if isinstance(each, ast.stmt)
                ]
                yield from _definitions(inner, scope, lines)
        elif not _does_nothing(node):
            for name in names_changed_by(node) or [""]:
                yield Definition("statement", scope, name, _text(node, lines))


def _does_nothing(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)


def names_changed_by(node: ast.stmt) -> list[str]:
    """Find `CASES` in `CASES = …`, `CASES[0] = …` and `CASES.append(…)`."""
    match node:
        case ast.Assign(targets=targets):
            pass
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            targets = [target]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr="append" | "extend"))):
            targets = [owner]
        case _:
            return []
    return [
        each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)
    ]


def _text(node: ast.stmt, lines: list[str]) -> str:
    return "\n".join(lines[lines_of(node).start - 1 : node.end_lineno])


def _without_layout(text: str) -> str:
    try:
        return ast.dump(_parse(f"if 1:\n{text}" if text[:1].isspace() else text))
    except (SyntaxError, ValueError, RecursionError):
        return text


def _parse(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as an old test's `"\d"`
        return ast.parse(source)
