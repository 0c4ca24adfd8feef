"""Template filters that write lines of code. As Jinja loops they were a third of a page's cost."""

import functools
import html
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from faultbook.site.highlight import Line, reveal
from faultbook.site.listings import Code, DiffRow


class CodeFilters:
    def __init__(self, macros: Any) -> None:
        """`macros` are those of tokens.html."""
        self.patterns = {
            name: _pattern(getattr(macros, name))
            for name in ("styled", "changed", "line", "same", "removed", "added")
        }
        self._tokens = functools.lru_cache(maxsize=2048)(self._write_tokens)

    def code_line(self, line: Line) -> Markup:
        return Markup(self._tokens(line))

    def code_lines(self, numbers: Iterable[int], code: Code, prefix: str) -> Markup:
        line, prefix = self.patterns["line"].format, html.escape(prefix)
        return Markup(
            "".join(line(f"{prefix}L{n}", self._tokens(code.lines[n - 1])) for n in numbers)
        )

    def diff_rows(self, rows: Iterable[DiffRow]) -> Markup:
        return Markup(
            "".join(self.patterns[r.kind].format(r.number, self._tokens(r.tokens)) for r in rows)
        )

    def _write_tokens(self, line: Line) -> str:
        pieces = []
        for text, style, is_changed in reveal(line):
            # Between tags a quote needs no escape, and escapes would double a line of fixtures.
            piece = html.escape(text, quote=False)
            piece = self.patterns["styled"].format(style, piece) if style else piece
            pieces.append(self.patterns["changed"].format(piece) if is_changed else piece)
        return "".join(pieces)


def _pattern(macro: Any) -> str:
    stand_ins = [f"FAULTBOOKARGUMENT{index}" for index in range(len(macro.arguments))]
    pattern = str(macro(*stand_ins)).replace("{", "{{").replace("}", "}}")
    for index, stand_in in enumerate(stand_ins):
        pattern = pattern.replace(stand_in, f"{{{index}}}")
    return pattern
