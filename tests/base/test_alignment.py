import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.base.alignment import changes_between

items = st.lists(st.sampled_from("abc"), max_size=14)


def size_of(changes):
    return sum(b - a + d - c for a, b, c, d in changes)


def patched(old, new, changes):
    result = list(old)
    for a, b, c, d in reversed(changes):
        result[a:b] = new[c:d]
    return result


def fewest_edits(old, new):
    row = list(range(len(new) + 1))
    for i, left in enumerate(old, 1):
        above, row = row, [i]
        for j, right in enumerate(new):
            row.append(above[j] if left == right else 1 + min(above[j + 1], row[j]))
    return row[-1]


@given(items, items)
def test_the_changes_make_the_new_sequence_and_are_the_fewest(old, new):
    changes = changes_between(old, new)
    assert patched(old, new, changes) == new
    assert size_of(changes) == fewest_edits(old, new)


@pytest.mark.parametrize("distinct", [2, 50, 10**9])
@pytest.mark.parametrize("length", [522, 10_000, 30_000])
def test_edits_far_apart_stay_apart_however_often_lines_repeat(length, distinct):
    old = [str(n) for n in random.Random(0).choices(range(distinct), k=length)]
    new = ["first", *old[1 : length // 2], "middle", *old[length // 2 : -1], "last"]
    changes = changes_between(old, new)
    assert patched(old, new, changes) == new
    assert size_of(changes) == 5


def test_an_inserted_block_is_not_split_by_a_line_that_happens_to_match():
    old = ["x", "", "same", "y"]
    new = ["X", "", "new", "", "same", "Y"]
    assert changes_between(old, new) == [(0, 1, 0, 3), (3, 4, 5, 6)]
