"""The fewest changes that turn one sequence into another.

difflib is cubic on repeated lines, and stays quick only by ignoring them. This finds a longest
common subsequence with one big integer for each row of the usual table, whatever the input.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WINDOW = 12_000  # items of each side that are aligned at once, in about 20 MB


class Change(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def changes_between(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    """List the changes in order. They are the fewest possible if they lie within one window."""
    shared_end, most = 0, min(len(old), len(new))
    while shared_end < most and old[-1 - shared_end] == new[-1 - shared_end]:
        shared_end += 1
    old_end, new_end = len(old) - shared_end, len(new) - shared_end
    changes: list[Change] = []
    a = c = 0
    for b, d in [*_matches(old[:old_end], new[:new_end]), (old_end, new_end)]:
        if a < b or c < d:
            changes.append(Change(a, b, c, d))
            _join_last_two(changes, old, new)
        a, c = b + 1, d + 1
    return changes


def _matches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the indexes of each pair of items that stay."""
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        left, right = old[i : i + _WINDOW], new[j : j + _WINDOW]
        rows = _table(left[::-1], right[::-1])
        # Near its end, a window that was cut short knows too little of what follows.
        is_last = i + _WINDOW >= len(old) and j + _WINDOW >= len(new)
        reach = _WINDOW if is_last else _WINDOW // 2
        x = y = 0
        while x < min(len(left), reach) and y < min(len(right), reach):
            if left[x] == right[y]:
                yield i + x, j + y
                x, y = x + 1, y + 1
            elif rows[len(right) - y] >> (len(left) - x - 1) & 1:
                x += 1
            else:
                y += 1
        i, j = i + x, j + y


def _table(left: Sequence[str], right: Sequence[str]) -> list[int]:
    """Compute a row for each prefix of `right`. Bit i is set if `left[i]` adds no match to it."""
    places: dict[str, int] = {}
    for index, item in enumerate(left):
        places[item] = places.get(item, 0) | 1 << index
    row = all_bits = (1 << len(left)) - 1
    rows = [row]
    for item in right:
        if matched := row & places.get(item, 0):
            row = ((row + matched) | (row - matched)) & all_bits
        rows.append(row)
    return rows


def _join_last_two(changes: list[Change], old: Sequence[str], new: Sequence[str]) -> None:
    """Mend an insertion or a removal that an early match, such as a blank line, has split."""
    if len(changes) < 2:
        return
    before, (a, b, c, d) = changes[-2:]
    between = a - before.old_end
    if (a == b or c == d) and old[b - between : b] == new[d - between : d]:
        changes[-2:] = [Change(before.old_start, b - between, before.new_start, d - between)]
