import pytest
from hypothesis import given

from faultbook.base.values import encode, equal
from faultbook.evidence.differences import differences, marked, remark, summary
from faultbook.evidence.notation import show
from faultbook.evidence.observations import Observation
from tests.strategies import python_data


def seen(actual, expected, passed=False, tolerance=0):
    return Observation("c", encode(actual), encode(expected), passed, tolerance)


@pytest.mark.parametrize(
    ("actual", "expected", "line"),
    [
        ({"a": [1, {"b": 2}], "c": 0}, {"a": [1, {"b": 3}], "c": 0}, "`a[1].b`: 2, expected 3"),
        ({"a b": 1}, {}, '`["a b"]`: 1, expected nothing'),
        ([1], [1, 2], "[1], expected [1, 2]"),
        ("1", 1, '"1", expected 1'),
        ("e\u0301", "é", '"e\\u0301", expected "é"'),
        ("a\u00a0b", "a b", '"a\\xa0b", expected "a b"'),
    ],
)
def test_a_summary_says_exactly_where_values_differ(actual, expected, line):
    assert summary(seen(actual, expected)) == line


def test_long_values_are_clipped_around_their_difference():
    line = summary(seen("x" * 500 + "A", "x" * 500 + "B"))
    assert len(line) < 100
    assert 'xA", expected' in line


@pytest.mark.parametrize(
    ("observation", "words"),
    [
        (seen(range(1), [0]), "Convert it in a `call`"),
        (seen([1], [1]), "look equal as JSON"),
        (seen(1.05, 1, True, 0.1), "tolerance of 0.1"),
        (seen(1.05, 1, True), "the program's own comparison"),
    ],
)
def test_a_surprising_verdict_gets_a_remark(observation, words):
    assert words in remark(observation)


def test_only_the_part_that_differs_is_marked():
    parts = marked({"a": 1, "b": [2, 3]}, [{"a": 1, "b": [2, 4]}])
    assert [part.text for part in parts if part.kind == "differs"] == ["3"]


@given(python_data, python_data)
def test_marking_loses_no_text(value, other):
    parts = marked(encode(value), [encode(other)])
    assert "".join(part.text for part in parts) == show(encode(value))


@given(python_data, python_data)
def test_values_that_are_equal_have_no_differences_and_others_a_printable_summary(left, right):
    if equal(encode(left), encode(right)):
        assert list(differences(encode(left), encode(right))) == []
    else:
        assert summary(seen(left, right)).isprintable()
