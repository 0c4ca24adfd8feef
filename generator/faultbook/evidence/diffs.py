"""The difference between two sources, by line and by word."""

import difflib
import functools
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Span = tuple[int, int]
Change = tuple[int, int, int, int]  # old[a:b] became new[c:d]

_WORD = re.compile(r"\w+|\s+|[<>=!]=|.")
_MAX_COMPARISONS = 250_000  # difflib is quadratic or worse; past this, all of it has changed


class DiffLine(Struct, frozen=True):
    kind: Literal["same", "removed", "added"]
    old: int | None  # line numbers, from 1
    new: int | None
    words: tuple[Span, ...] = ()  # the characters that changed


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[DiffLine]:
    """Every line of both sources, in order."""
    lines: list[DiffLine] = []
    at_old = at_new = 0
    for a, b, c, d in [*_changes(old, new), (len(old), len(old), len(new), len(new))]:
        lines += [DiffLine("same", at_old + i + 1, at_new + i + 1) for i in range(a - at_old)]
        removed, added = _changed_words(tuple(old[a:b]), tuple(new[c:d]))
        lines += [DiffLine("removed", a + i + 1, None, words) for i, words in enumerate(removed)]
        lines += [DiffLine("added", None, c + i + 1, words) for i, words in enumerate(added)]
        at_old, at_new = b, d
    return lines


def touched_lines(old: Sequence[str], new: Sequence[str]) -> set[int]:
    """The numbers of the new lines that changed, or that stand where others were removed."""
    return {n + 1 for _, _, c, d in _changes(old, new) for n in range(c, max(d, c + 1))}


def _changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    start, most = 0, min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    end = 0
    while end < most - start and old[-1 - end] == new[-1 - end]:
        end += 1
    left, right = old[start : len(old) - end], new[start : len(new) - end]
    if not left and not right:
        return []
    if len(left) * len(right) > _MAX_COMPARISONS:
        return [(start, start + len(left), start, start + len(right))]
    steps = difflib.SequenceMatcher(None, left, right).get_opcodes()
    return [(start + a, start + b, start + c, start + d) for s, a, b, c, d in steps if s != "equal"]


@functools.lru_cache(maxsize=16)  # a family's variants have the same repair
def _changed_words(
    old: tuple[str, ...], new: tuple[str, ...]
) -> tuple[list[tuple[Span, ...]], list[tuple[Span, ...]]]:
    """Compared as two blocks, so that a line which was split or joined is still understood."""
    left, right = _words(old), _words(new)
    changes = _changes([word for word, _, _ in left], [word for word, _, _ in right])
    removed = [word for a, b, _, _ in changes for word in left[a:b]]
    added = [word for _, _, c, d in changes for word in right[c:d]]
    return _spans(removed, old), _spans(added, new)


def _words(lines: Sequence[str]) -> list[tuple[str, int, Span]]:
    found = ((row, word) for row, line in enumerate(lines) for word in _WORD.finditer(line))
    return [(word[0], row, word.span()) for row, word in found]


def _spans(words: list[tuple[str, int, Span]], lines: Sequence[str]) -> list[tuple[Span, ...]]:
    spans: list[list[Span]] = [[] for _ in lines]
    for _, row, (start, end) in words:
        if spans[row] and not lines[row][spans[row][-1][1] : start].strip():
            start = spans[row].pop()[0]
        spans[row].append((start, end))
    # Marking nearly all of a line says no more than its colour does.
    return [
        () if len("".join(line[a:b] for a, b in row).strip()) > 0.8 * len(line.strip()) else (*row,)
        for row, line in zip(spans, lines, strict=True)
    ]
