"""Sources and diffs, laid out for the templates."""

import functools
import itertools
from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from faultbook.base.alignment import Change, changes_between
from faultbook.base.text import count, source_lines
from faultbook.evidence.diffs import DiffLine, Span, diff_lines
from faultbook.site.pages.folds import cut_point
from faultbook.site.pages.highlight import LONG_LINE, Line, Token, highlight, mark

_CONTEXT = 2  # lines on each side of a change
_START_OF_LONG_LINE = 100
_AROUND_CHANGE = 30  # characters on each side of a change in a long line
_MAX_EXCERPTS = 20
_WORTH_SHARING = 500  # characters in a run of lines that an earlier listing has too
_GAP = Token("…", "gap")


class Passage(NamedTuple):
    """Consecutive lines of a listing that are written in one way."""

    kind: Literal["ordinary", "special", "shared"]  # a special line is long or flagged
    numbers: range
    original: int = 0  # the number that the first of some shared lines has in the other listing


class Code:
    """A source file, as lines of text and as lines of tokens."""

    def __init__(self, source: str, *, is_python: bool = True) -> None:
        self.texts = source_lines(source)
        self.is_python = is_python

    @functools.cached_property
    def lines(self) -> list[Line]:
        return list(highlight(self.texts)) if self.is_python else [(Token(t),) for t in self.texts]

    def passages(self, flagged: Container[int], original: "Code | None") -> Iterator[Passage]:
        """Divide the listing. Long runs of lines that `original` has too are not written again."""
        done = 0
        for shared in _shared_passages(original.texts, self.texts) if original else ():
            yield from self._own_passages(range(done + 1, shared.numbers.start), flagged)
            yield shared
            done = shared.numbers[-1]
        yield from self._own_passages(range(done + 1, len(self.texts) + 1), flagged)

    def start_if_long(self, number: int) -> str | None:
        """Give the start of a line that is too long to show unasked."""
        text = self.texts[number - 1]
        return text[: cut_point(text, _START_OF_LONG_LINE)] if len(text) > LONG_LINE else None

    def _own_passages(self, numbers: range, flagged: Container[int]) -> Iterator[Passage]:
        start = numbers.start
        for number in numbers:
            if len(self.texts[number - 1]) > LONG_LINE or number in flagged:
                yield Passage("ordinary", range(start, number))
                yield Passage("special", range(number, number + 1))
                start = number + 1
        yield Passage("ordinary", range(start, numbers.stop))


def _shared_passages(old: Sequence[str], new: Sequence[str]) -> Iterator[Passage]:
    at_old = at_new = 0
    for _, b, c, d in [*changes_between(old, new), Change(len(old), len(old), len(new), len(new))]:
        if sum(map(len, new[at_new:c])) > _WORTH_SHARING:
            yield Passage("shared", range(at_new + 1, c + 1), at_old + 1)
        at_old, at_new = b, d


class DiffRow(Struct, frozen=True):
    kind: str
    number: int  # in the new source, unless the line was removed
    tokens: Line


class Stretch(NamedTuple):
    """Either rows of a diff, or the numbers in the new source of unchanged lines between rows."""

    rows: list[DiffRow]
    skipped: range = range(0)


def diff(old: Code, new: Code) -> list[Stretch]:
    """Lay out the changes with a little context. There is no stretch if no line changed."""
    lines = diff_lines(old.texts, new.texts)
    changed = [index for index, line in enumerate(lines) if line.kind != "same"]
    near = {index + step for index in changed for step in range(-_CONTEXT, _CONTEXT + 1)}
    stretches = []
    for is_near, group in itertools.groupby(range(len(lines)), near.__contains__):
        run = [lines[index] for index in group]
        if is_near or len(run) == 1:
            stretches.append(Stretch([_diff_row(line, old, new) for line in run]))
        else:
            first = run[0].new or 0
            stretches.append(Stretch([], range(first, first + len(run))))
    return stretches if changed else []


def _diff_row(line: DiffLine, old: Code, new: Code) -> DiffRow:
    code, number = (new, line.new) if line.new else (old, line.old or 0)
    text = code.texts[number - 1]
    if len(text) <= LONG_LINE:
        return DiffRow(line.kind, number, mark(code.lines[number - 1], line.words))
    if not line.words:
        return DiffRow(line.kind, number, (Token(code.start_if_long(number) or ""), _GAP))
    return DiffRow(line.kind, number, tuple(_excerpts(text, line.words)))


def _excerpts(text: str, changes: Sequence[Span]) -> Iterator[Token]:
    """Show each change of a long line among its neighbouring items, with gaps between them."""
    done = 0
    for index, (start, end) in enumerate(changes[:_MAX_EXCERPTS]):
        yield from _shortened(text[done:start], keep_start=index > 0, keep_end=True)
        changed = _shortened(text[start:end], keep_start=True, keep_end=True)
        yield from (token._replace(changed=True) for token in changed)
        done = end
    yield from _shortened(text[done:], keep_start=True, keep_end=False)
    if len(changes) > _MAX_EXCERPTS:
        yield Token(f"and {count(len(changes) - _MAX_EXCERPTS, 'more change')}", "gap")


def _shortened(text: str, *, keep_start: bool, keep_end: bool) -> list[Token]:
    """Replace the text with a gap, but for the items at the ends that are kept."""
    head = cut_point(text, _AROUND_CHANGE) if keep_start else 0
    tail = len(text)
    if keep_end:
        nearest = max(0, tail - _AROUND_CHANGE)
        separator = text.rfind(", ", max(0, nearest - _AROUND_CHANGE), nearest)
        tail = separator + 2 if separator >= 0 else nearest
    tokens = [Token(text[:head]), _GAP, Token(text[tail:])] if tail - head > 20 else [Token(text)]
    return [token for token in tokens if token.text]
