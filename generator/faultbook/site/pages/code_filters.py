"""Template filters that write code and values. As Jinja loops they cost a third of a page."""

import functools
import html
from collections.abc import Iterable
from typing import Any

from jinja2.runtime import Macro
from markupsafe import Markup

from faultbook.base.text import legible, visible
from faultbook.evidence.differences import Part
from faultbook.evidence.observations import Observation
from faultbook.site.pages.directions import with_names_in_order, with_quotes_in_order
from faultbook.site.pages.folds import FoldedValue
from faultbook.site.pages.highlight import Line, reveal_invisible
from faultbook.site.pages.listings import Code, DiffRow
from faultbook.site.pages.prose import code_spans, names_in_message
from faultbook.site.pages.table import SIGNS, Row, state


class CodeFilters:
    """Each filter fills in the patterns that the macros of tokens.html give."""

    def __init__(self, macros: Any) -> None:
        self.write = {
            name: _as_format_string(macro).format
            for name, macro in vars(macros).items()
            if type(macro) is Macro
        }
        self._tokens = functools.lru_cache(maxsize=2048)(self._write_tokens)

    def code_line(self, line: Line) -> Markup:
        return Markup(self._tokens(line))

    def code_lines(self, numbers: Iterable[int], code: Code, prefix: str) -> Markup:
        line, prefix = self.write["line"], html.escape(prefix)
        return Markup(
            "".join([line(f"{prefix}L{n}", self._tokens(code.lines[n - 1])) for n in numbers])
        )

    def line_anchors(self, numbers: Iterable[int], prefix: str) -> Markup:
        anchor, prefix = self.write["line_anchor"], html.escape(prefix)
        return Markup("".join([anchor(f"{prefix}L{n}") for n in numbers]))

    def diff_rows(self, rows: Iterable[DiffRow], prefix: str) -> Markup:
        """Write rows whose anchors end as GitHub's do: L for an old line, and R for a new one."""
        pieces, prefix = [], html.escape(prefix)
        for row in rows:
            anchor = f"{prefix}{'L' if row.kind == 'removed' else 'R'}{row.number}"
            pieces.append(self.write[row.kind](row.number, self._tokens(row.tokens), anchor))
        return Markup("".join(pieces))

    def mark_cells(self, row: Row, roles: Iterable[str]) -> Markup:
        cell = self.write["mark_cell"]
        marks = ((html.escape(role), state(row.seen.get(role))) for role in roles)
        return Markup("".join([cell(role, mark, SIGNS[mark]) for role, mark in marks]))

    def mark_signs(self, observations: Iterable[Observation]) -> Markup:
        return Markup("".join([self.write["mark_sign"](state(seen)) for seen in observations]))

    def inline(self, text: str) -> Markup:
        """Write a line of prose, with what stands between backticks as code."""
        if "`" not in text:
            return Markup(_escaped(text))
        code = self.write["inline_code"]
        pieces = (_escaped(a) + (code(_in_order(b)) if b else "") for a, b in code_spans(text))
        return Markup("".join(pieces))

    def value(self, value: FoldedValue) -> Markup:
        text = self._write_parts(value.shown)
        if value.rest:  # one click opens it all, so there are no folds within it
            rest = (Part(part.text) if part.kind == "folded" else part for part in value.rest)
            text += self.write["folded"](self._write_parts(rest))
        if value.left_out:
            text += self.write["omitted"](f"{value.left_out:,}")
        return Markup(with_quotes_in_order(text))

    def output(self, text: str) -> Markup:
        """Write what a run printed, or a file, to the character."""
        return Markup(_in_order(visible(text)))

    def message(self, text: str) -> Markup:
        """Write a problem, with its names as code. Within its quoted values, a backtick stays."""
        pieces = (
            self.write["inline_code"](_escaped(piece[1:-1])) if is_name else _escaped(piece)
            for piece, is_name in names_in_message(text)
        )
        return Markup(with_quotes_in_order("".join(pieces)))

    def _write_parts(self, parts: Iterable[Part]) -> str:
        pieces = []
        for text, kind in parts:
            if not text.isprintable() or "&" in text or "<" in text or ">" in text:
                text = _escaped(text)
            pieces.append(text if kind == "same" else self.write[kind](text))
        return "".join(pieces)

    def _write_tokens(self, line: Line) -> str:
        pieces = []
        for text, style, is_changed in reveal_invisible(line):
            piece = html.escape(text, quote=False)
            piece = piece if style in ("string", "comment") else with_names_in_order(piece)
            piece = self.write[style](piece) if style else piece
            pieces.append(self.write["differs"](piece) if is_changed else piece)
        return with_quotes_in_order("".join(pieces))


def _escaped(text: str) -> str:
    """Escape text that stands between tags. Escaped quotes would double a line of fixtures."""
    return html.escape(legible(text), quote=False)


def _in_order(code: str) -> str:
    return with_quotes_in_order(_escaped(code))


def _as_format_string(macro: Any) -> str:
    stand_ins = [f"FAULTBOOKARGUMENT{index}" for index in range(len(macro.arguments))]
    pattern = str(macro(*stand_ins)).replace("{", "{{").replace("}", "}}")
    for index, stand_in in enumerate(stand_ins):
        pattern = pattern.replace(stand_in, f"{{{index}}}")
    return pattern
