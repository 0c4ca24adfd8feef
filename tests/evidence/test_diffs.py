from hypothesis import given
from hypothesis import strategies as st

from faultbook.evidence.diffs import diff_lines, touched_lines

sources = st.lists(st.text("ab >=", max_size=6), max_size=8)


def test_the_changed_word_is_marked_within_its_line():
    removed, added = diff_lines(["return age > 18"], ["return age >= 18"])
    assert (removed.words, added.words) == (((11, 12),), ((11, 13),))


def test_a_removal_touches_the_line_that_takes_its_place():
    assert touched_lines(["a", "b", "c"], ["a", "c"]) == {2}


@given(sources, sources)
def test_a_diff_holds_every_line_of_both_sources_in_order(old, new):
    lines = diff_lines(old, new)
    assert [old[line.old - 1] for line in lines if line.kind != "added"] == old
    assert [new[line.new - 1] for line in lines if line.kind != "removed"] == new
