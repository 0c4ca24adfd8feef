"""The difference between two sources, by line and by word."""

import functools
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from faultbook.base.alignment import Change, changes_between

Span = tuple[int, int]  # the start and end of some characters in a line
_Word = tuple[str, int, Span]  # its text, the index of its line, and its place there

_WORD = re.compile(r"\w+|\s+|[<>=!]=|.")
_MAX_BLOCK = 20_000  # characters that are compared as one block, across their lines
_MAX_MARKED = 1_000_000  # characters in one change, beyond which its words are not compared


class DiffLine(Struct, frozen=True):
    kind: Literal["same", "removed", "added"]
    old: int | None  # line numbers, from 1
    new: int | None
    words: tuple[Span, ...] = ()  # what changed; an empty span is where the other side has more


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[DiffLine]:
    """List every line of both sources in order, as kept, removed or added."""
    lines: list[DiffLine] = []
    at_old = at_new = 0
    for a, b, c, d in [*changes_between(old, new), Change(len(old), len(old), len(new), len(new))]:
        lines += [DiffLine("same", at_old + i + 1, at_new + i + 1) for i in range(a - at_old)]
        removed, added = _changed_words(tuple(old[a:b]), tuple(new[c:d]))
        lines += [DiffLine("removed", a + i + 1, None, words) for i, words in enumerate(removed)]
        lines += [DiffLine("added", None, c + i + 1, words) for i, words in enumerate(added)]
        at_old, at_new = b, d
    return lines


def touched_lines(old: Sequence[str], new: Sequence[str]) -> set[int]:
    """Find the numbers of the new lines that changed, or that stand where others were removed."""
    return {n + 1 for _, _, c, d in changes_between(old, new) for n in range(c, max(d, c + 1))}


@functools.lru_cache(maxsize=16)  # a family's variants have the same repair
def _changed_words(
    old: tuple[str, ...], new: tuple[str, ...]
) -> tuple[list[tuple[Span, ...]], list[tuple[Span, ...]]]:
    """Find the changed characters of each removed line, and of each added one.

    The lines are compared as two blocks, so that one which was split or joined is understood.
    """
    size = sum(map(len, old + new))
    if not old or not new or size > _MAX_MARKED:
        return [()] * len(old), [()] * len(new)
    if size > _MAX_BLOCK and len(old) == len(new) > 1:
        pairs = [
            _changed_words((before,), (after,)) for before, after in zip(old, new, strict=True)
        ]
        return [removed[0] for removed, _ in pairs], [added[0] for _, added in pairs]
    left, right = _words_of(old), _words_of(new)
    changes = changes_between([word[0] for word in left], [word[0] for word in right])
    removed = [word for a, b, _, _ in changes for word in left[a:b] or _place_before(left, a)]
    added = [word for _, _, c, d in changes for word in right[c:d] or _place_before(right, c)]
    return _spans_by_line(removed, old), _spans_by_line(added, new)


def _words_of(lines: Sequence[str]) -> list[_Word]:
    found = ((row, word) for row, line in enumerate(lines) for word in _WORD.finditer(line))
    return [(word[0], row, word.span()) for row, word in found]


def _place_before(words: list[_Word], index: int) -> list[_Word]:
    """Make an empty word where the other side has words and this side has none."""
    if not words:
        return []
    _, row, (_, end) = words[index - 1] if index else ("", words[0][1], (0, 0))
    return [("", row, (end, end))]


def _spans_by_line(words: list[_Word], lines: Sequence[str]) -> list[tuple[Span, ...]]:
    """Join the changed words of each line, across the spaces between them."""
    spans: list[list[Span]] = [[] for _ in lines]
    for text, row, (start, end) in words:
        if text and spans[row]:
            last_start, last_end = spans[row][-1]
            if last_start < last_end and not lines[row][last_end:start].strip():
                start = spans[row].pop()[0]
        spans[row].append((start, end))
    # Marking nearly all of a line says no more than its colour does.
    return [
        () if len("".join(line[a:b] for a, b in row).strip()) > 0.8 * len(line.strip()) else (*row,)
        for row, line in zip(spans, lines, strict=True)
    ]
