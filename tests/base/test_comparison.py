import dataclasses
import json
from collections import Counter, namedtuple

import pytest
from hypothesis import given

from faultbook.base import values
from faultbook.base.comparison import passes, wrong_kind
from faultbook.evidence.notation import show
from tests.strategies import python_data


@dataclasses.dataclass
class Point:
    x: int


class Column:
    def tolist(self):
        return [1, 2]


def result(value, exact=False):
    encoded = json.loads(json.dumps(values.encode(value, kinds=exact)))
    assert values.is_result(encoded)
    return encoded


def judged(actual, expected, fixed, exact=False, tolerance=0):
    answer, fixed = {"value": result(actual, exact)}, result(fixed, exact)
    return passes(answer, expected=result(expected), fixed=fixed, exact=exact, tolerance=tolerance)


@pytest.mark.parametrize(
    ("actual", "expected", "fixed", "verdict"),
    [
        ({1, 2}, [1, 2], [1, 2], False),
        (frozenset({1}), [1], (1,), False),
        (set(), [], [], False),
        ({1, 2}, [2, 1], {1, 2}, True),
        ([2, 1], [2, 1], {1, 2}, True),
        ([1, 2], [2, 1], {1, 2}, False),
        ({1, 2}, {1, 2}, [1, 2], True),
        ([2, 1], {1, 2}, [1, 2], True),
        ([{1, 2}, [3]], [[2, 1], [3]], [{1, 2}, [3]], True),
        ([{1, 2}, {3}], [[2, 1], [3]], [{1, 2}, [3]], False),
        ({"a": {1}, 2: [1]}, {"a": [1], 2.0: [1]}, {2: [1], "a": {1}}, True),
        ({"a": [1], 2: {1}}, {"a": [1], 2: [1]}, {2: [1], "a": {1}}, False),
        ({frozenset({1, 2})}, [[2, 1]], {frozenset({1, 2})}, True),
        ({frozenset({1, 2})}, [[1, 2]], {(1, 2)}, False),
        ([[3], {1, 2}], [[3], [2, 1]], {frozenset({1, 2}), frozenset({3})}, True),
        ({frozenset({1, 2}): 0}, {(1, 2): 0}, {(1, 2): 0}, False),
        ({frozenset({1, 2}): 0}, {(2, 1): 0}, {frozenset({1, 2}): 0}, True),
        (Point({1}), {"x": [1]}, Point([1]), False),
        ({1}, [1], None, False),
    ],
)
def test_a_set_stands_for_a_list_only_where_the_fix_has_one(actual, expected, fixed, verdict):
    assert judged(actual, expected, fixed) is verdict


def test_without_fixed_code_a_set_matches_a_list():
    assert passes({"value": result({1, 2})}, expected=[2, 1], exact=True)


SEQUENCES = {
    "list": lambda: [1, 2],
    "tuple": lambda: (1, 2),
    "set": lambda: {1, 2},
    "frozenset": lambda: frozenset({1, 2}),
    "iterator": lambda: (n for n in (1, 2)),
    "array": Column,
}


@pytest.mark.parametrize("ours", SEQUENCES)
@pytest.mark.parametrize("theirs", SEQUENCES)
def test_an_exact_check_wants_the_fixs_kind_at_any_depth(ours, theirs):
    actual, fixed = ({"a": [SEQUENCES[name]()]} for name in (ours, theirs))
    assert judged(actual, {"a": [[1, 2]]}, fixed, exact=True) is (ours == theirs)


def test_to_an_exact_check_a_subclass_is_of_its_bases_kind_and_a_dataclass_is_no_dict():
    assert judged(namedtuple("Pair", "a b")(1, 2), [1, 2], (1, 2), exact=True)
    assert judged(Counter("x"), {"x": 1}, {"x": 1}, exact=True)
    assert judged(Point(1), {"x": 1}, Point(1), exact=True)
    assert not judged(Point(1), {"x": 1}, {"x": 1}, exact=True)


def test_the_reason_names_the_place_and_both_kinds():
    actual = result({"a": [iter([1])]}, exact=True)
    assert show(actual) == '{"a": [iterator([1])]}'
    assert wrong_kind(actual, {"a": [[1]]}, {"a": [[1]]}, True) == (
        "The part at `['a'][0]` is an iterator, where the fixed code returns a list, "
        "and the check is `exact`."
    )


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance", "verdict"),
    [
        (float(2**53), 2**53 + 1, 1e-6, False),
        (float(2**53), 2**53 + 1, 1, True),
        (10**30 + 1, 10**30, 0.5, False),
        (1e30, 10**30, 1e6, False),
        (1.1, 0.1, 1, True),
        pytest.param(2**16_000 + 1, 2**16_000, 1, True, id="huge and near"),
        pytest.param(2**16_000 + 2, 2**16_000, 1, False, id="huge and far"),
        pytest.param(1.0, 2**16_000, 1, False, id="beyond floats"),
    ],
)
def test_a_tolerance_rounds_no_integer(actual, expected, tolerance, verdict):
    assert judged(actual, expected, expected, tolerance=tolerance) is verdict
    assert judged(expected, actual, actual, tolerance=tolerance) is verdict


@given(python_data, python_data)
def test_the_fix_is_never_of_the_wrong_kind(value, expected):
    for exact in (False, True):
        own = result(value, exact)
        assert values.equal(own, result(value))
        assert wrong_kind(own, result(expected), own, exact) is None
