"""What a page shows at first of values, long lines and prose."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.base.values import encode
from faultbook.evidence.differences import Part, marked
from faultbook.evidence.notation import show
from faultbook.evidence.observations import Observation
from faultbook.site.pages.folds import fold
from faultbook.site.pages.gists import gist
from faultbook.site.pages.listings import Code, diff
from faultbook.site.pages.prose import code_spans
from faultbook.site.pages.table import row_of, stderr_label
from tests.strategies import python_data


def text_of(parts):
    return "".join(part.text for part in parts)


@given(python_data, python_data, st.integers(0, 100))
def test_folding_loses_no_text(value, other, room):
    folded = fold(marked(encode(value), [encode(other)]), room)
    assert text_of(folded.shown + folded.rest) == show(encode(value))


@pytest.mark.parametrize("room", range(1, 60, 7))
def test_a_fold_opens_between_items(room):
    folded = fold([Part(show([650, "a, b", 12345] * 20))], room)
    assert text_of(folded.shown).endswith(("650, ", '"a, b", ', "12345, "))


def test_a_string_without_items_is_never_cut_inside_an_escape():
    folded = fold([Part(show("\u200b" * 200))])
    assert text_of(folded.rest).startswith("\\u200b")


def test_a_list_whose_items_all_differ_is_folded():
    folded = fold(marked(list(range(300)), [list(range(1, 301))]))
    assert len(text_of(folded.shown)) < 400
    assert text_of(folded.shown).endswith(", ")
    assert Part("299", "differs") in folded.rest


def test_a_huge_value_keeps_its_difference_and_says_what_is_left_out():
    ones = [1] * 100_000
    folded = fold(marked([*ones, 2], [[*ones, 3]]))
    assert [part.kind for part in folded.shown if part.kind != "same"] == ["omitted", "differs"]
    folded = fold([Part(show(ones))])
    assert len(text_of(folded.shown + folded.rest)) + folded.left_out == len(show(ones))
    assert folded.left_out > 250_000


@pytest.mark.parametrize(
    ("broken", "attempt", "lines"),
    [
        ((1, ""), (1, ""), [["broken", "attempt"]]),
        ((1.0, ""), (1, ""), [["broken"], ["attempt"]]),
        ((1, "in broken.py"), (1, "in attempt.py"), [["broken"], ["attempt"]]),
    ],
)
def test_versions_share_a_line_only_if_they_did_exactly_the_same(broken, attempt, lines):
    results = {"broken": broken, "attempt": attempt}
    seen = {r: Observation("c", value, 2, False, 0, err) for r, (value, err) in results.items()}
    assert [actual.roles for actual in row_of(1, None, seen, 70).actuals] == lines


def test_a_passing_value_is_shown_if_it_is_written_differently():
    seen = {"broken": Observation("c", 2.0, 2, True), "fixed": Observation("c", 2, 2, True)}
    [actual] = row_of(1, None, seen, 70).actuals
    assert (actual.roles, text_of(actual.value.shown)) == (["broken"], "2.0")


def test_only_a_traceback_is_called_one():
    traceback = "Traceback (most recent call last):\nKeyError\n"
    labels = map(stderr_label, ["debug\n", traceback, "debug\n" + traceback])
    assert list(labels) == ["Standard error", "Traceback", "Standard error and traceback"]


def test_a_long_line_shows_each_of_its_changes():
    items = [str(n) for n in range(1000, 3000)]
    old = f"x = [{', '.join(items)}]"
    new = old.replace("1100", "7").replace("2000, ", "2000, 8, ").replace("2900", "9")
    [stretch] = diff(Code(old), Code(new))
    removed, added = (row.tokens for row in stretch.rows)
    assert [token.text.strip(", ") for token in added if token.changed] == ["7", "8", "9"]
    assert [token.text for token in removed if token.changed] == ["1100", "2900"]
    assert "2000, 2001" in text_of(removed)
    assert len(text_of(added)) < 400


def test_a_diff_of_a_large_module_holds_only_the_lines_near_its_changes():
    old = [f"x{n % 7} = {n % 11}" for n in range(10_000)]
    new = [*old[:100], "a = 1", *old[101:9_000], "b = 2", *old[9_001:]]
    stretches = diff(Code("\n".join(old)), Code("\n".join(new)))
    added = [row.number for stretch in stretches for row in stretch.rows if row.kind == "added"]
    assert added == [101, 9_001]
    assert [len(stretch.rows) for stretch in stretches] == [0, 6, 0, 6, 0]


@pytest.mark.parametrize("is_markdown", [False, True])
@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("- one\n- two\n  lines\n\nMore.", "one; two lines"),
        ("1. One.\n2. Two.", "One. Two."),
        ("Two causes:\n\n* one\n* two", "Two causes: one; two"),
        ("## Why\nIt rounds.\n\nMore.", "It rounds."),
        ("Why\n===\n\nIt rounds.", "It rounds."),
        ("```python\nx = 1\n\ny = 2\n```\nIt rounds.", "It rounds."),
        ("```\nx = 1\ny = 2\n```", "`x = 1` …"),
        ("Write this:\n\n```\nx = a * b * c\n```", "Write this: `x = a * b * c`"),
        ("| a | b |\n| - | - |\n| 1 | 2 |\n\nIt rounds.", "It rounds."),
        ("Steps:\n    - one\n    • two", "Steps: one; two"),
        ("\xa0\n\nIt rounds.", "It rounds."),
        ("2024. A leap year.", None),
        ("# Only a heading", "Only a heading"),
        ("Split on `a  b`, not_on ``a`b``.", None),
    ],
)
def test_a_gist_is_the_opening_sentences_whatever_block_comes_first(text, opening, is_markdown):
    assert list(code_spans(gist(text, is_markdown))) == list(code_spans(opening or text))


def test_a_gist_is_whole_sentences_without_markup():
    text = "Use **one** [`Task`](https://a.example). It is shared. " + "And so on " * 30
    assert gist(text, is_markdown=True) == "Use one `Task`. It is shared."


def test_code_between_two_backticks_may_hold_one():
    assert list(code_spans("a `` `b` `` c `d`")) == [("a ", "`b`"), (" c ", "d"), ("", "")]
