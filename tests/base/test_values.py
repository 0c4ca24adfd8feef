import dataclasses
import datetime
import json
import math
from collections import OrderedDict, deque, namedtuple
from decimal import Decimal

import pytest
from hypothesis import given

from faultbook.base import values
from faultbook.base.values import decode, encode, equal, tagged
from tests.strategies import any_json, python_data


@dataclasses.dataclass
class Point:
    x: int
    y: int


class Column:
    def tolist(self):
        return [1, 2]


def same(left, right, tolerance=0):
    return equal(encode(left), encode(right), tolerance)


def test_ordinary_values_stand_as_themselves():
    value = {"a": [1, 2.5, "é", None, True]}
    assert json.dumps(encode(value)) == json.dumps(value)


@pytest.mark.parametrize(
    ("value", "name", "content"),
    [
        (math.nan, "float", "nan"),
        (-math.inf, "float", "-inf"),
        ({1: "a"}, "dict", [[1, "a"]]),
        ({"$type": "set"}, "dict", [["$type", "set"]]),
        ({2, 1}, "set", [1, 2]),
        ("\ud800", "str", [0xD800]),
        pytest.param(2**16_000, "int", "0x1" + "0" * 4_000, id="huge"),
        (deque(), "object", "deque"),
    ],
)
def test_what_strict_json_cannot_hold_is_tagged(value, name, content):
    assert encode(value) == {"$type": name, "value": content}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ((1, 2), [1, 2]),
        (namedtuple("Pair", "a b")(1, 2), [1, 2]),
        (iter([1, 2]), [1, 2]),
        ({3, 1, 2}, [2, 3, 1]),
        ({frozenset({1, 9}), frozenset({2, 3})}, [[9, 1], [2, 3]]),
        (Point(1, 2), {"y": 2, "x": 1}),
        (Column(), [1, 2]),
        (OrderedDict(b=1, a=2), {"a": 2, "b": 1}),
        (Decimal("1.50"), "1.50"),
        (datetime.date(2026, 1, 31), "2026-01-31"),
        (datetime.datetime(2026, 1, 31, 12, 30), "2026-01-31 12:30:00"),
        (1.0, 1),
        ({1.0: "a", 2: "b"}, {2: "b", 1: "a"}),
        (math.nan, math.nan),
    ],
)
def test_results_are_equal_as_data(result, expected):
    assert same(result, expected)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (True, 1),
        ("1", 1),
        (None, 0),
        ([True], [1]),
        ({True: "a"}, {1: "a"}),
        ({"1": "a"}, {1: "a"}),
        ([1, 2], [2, 1]),
        ({1, 2}, [1, 1]),
        ({1}, [1, 1]),
        ({}, []),
        (Decimal("1.5"), 1.5),
        (2**53 + 1, float(2**53)),
    ],
)
def test_results_differ_as_data(result, expected):
    assert not same(result, expected)
    assert not same(expected, result)


def test_a_tolerance_reaches_every_number_inside():
    assert same({"a": [0.1 + 0.2]}, {"a": [0.3]}, 1e-9)
    assert not same({"a": [0.1 + 0.2]}, {"a": [0.3]})


def test_a_tolerance_reaches_neither_keys_nor_booleans():
    assert not same({1: 0}, {1.5: 0}, 1)
    assert not same(True, 1, 1)


def test_a_tolerance_finds_partners_that_sort_apart():
    assert same({(1.0, "b"), (1.1, "a")}, [[1.0, "a"], [1.1, "b"]], 0.2)


def test_a_number_too_large_for_a_float_is_simply_not_close():
    assert not same(10**400, 1.0, 0.5)


def test_deeply_nested_sets_are_told_apart_without_exponential_work():
    left, right = 1, 2
    for _ in range(90):
        left, right = frozenset({left}), frozenset({right})
    assert not same(left, right)


@pytest.mark.parametrize(("base", "content"), [(int, 1), (str, "a"), (list, [1]), (dict, {"a": 1})])
def test_a_subclass_is_read_as_its_data_whatever_it_claims(base, content):
    lies = {"__eq__": lambda *_: True, "__iter__": lambda _: iter(()), "__str__": lambda _: "x"}
    encoded = encode(type("Liar", (base,), lies)(content))
    assert (type(encoded), encoded) == (base, content)


def test_an_endless_iterator_is_refused():
    with pytest.raises(values.TooLargeError, match="items"):
        encode(iter(int, 1))


def test_a_list_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(values.TooLargeError, match="contains itself"):
        encode(loop)


def test_an_object_is_found_at_any_depth():
    assert values.opaque_type(encode({1: [{"a": range(2)}]})) == "range"


@pytest.mark.parametrize(
    "argument", [(1, [2]), b"\xff", frozenset({1}), Decimal("1.0"), datetime.time(1, 2), {(1,): 2}]
)
def test_an_argument_keeps_its_type(argument):
    assert repr(decode(encode(argument, exact=True))) == repr(argument)


@pytest.mark.parametrize(
    "forged",
    [math.nan, "\ud800", tagged("raised", "X"), tagged("float", "1"), tagged("dict", [[1]])],
    ids=ascii,
)
def test_a_forged_result_is_recognised(forged):
    assert not values.is_result(forged)


@given(python_data)
def test_every_encoding_is_strict_json_and_equals_itself(value):
    text = json.dumps(encode(value), allow_nan=False, ensure_ascii=False).encode()
    assert values.is_result(json.loads(text))
    assert equal(json.loads(text), encode(value))


@given(python_data)
def test_an_exact_encoding_loses_nothing(value):
    encoded = encode(value, exact=True)
    assert json.dumps(encode(decode(encoded), exact=True)) == json.dumps(encoded)


@given(python_data, python_data)
def test_comparison_is_symmetric(left, right):
    assert same(left, right, 0.5) == same(right, left, 0.5)


@given(any_json)
def test_any_json_decodes_or_is_refused_with_a_value_error(value):
    try:
        decoded = decode(value)
    except ValueError:
        assert "$type" in json.dumps(value)
    else:
        assert values.is_result(encode(decoded))
