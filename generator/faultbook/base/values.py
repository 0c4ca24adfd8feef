"""Observed values: one encoding as strict JSON, and one comparison.

Ordinary values stand as themselves. Any other is `{"$type": NAME, "value": ...}`.
The records' interpreter runs this module too, so it uses the standard library alone.
"""

from __future__ import annotations

import json
import marshal
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Value = Any  # an encoded value: strict JSON

TAG = "$type"
SETS = ("set", "frozenset")
_SEQUENCES = ("tuple", "iterator", "array", *SETS)
_MAPPINGS = ("dict", "dataclass")
MAX_DEPTH = 100
MAX_ITEMS = 500_000
_MAX_PLAIN_BITS = 13_000  # many JSON readers, Python's too, refuse more than 4,300 digits
_MAX_EXACT_IN_FLOAT = 2**53
_MAX_MATCHED = 200
_SURROGATE = re.compile("[\ud800-\udfff]")
# As in `<Cart object at 0x7f31c2a0>` and `<Mock id='1402'>`, also where pytest cut out the middle.
OBJECT_ADDRESS = re.compile(
    r"( at 0x|(?<=\.\.\.)[\w ]{0,20}?)[0-9a-fA-F]{6,16}(?=>|[,; ][^\n]{0,300}>)| id='\d+'(?=>)"
)
_DATES = ("datetime", "date", "time")  # a datetime is also a date, so it comes first


class TooLargeError(ValueError):
    pass


def tagged(name: str, content: Any) -> Value:
    return {TAG: name, "value": content}


def tag_of(value: Value) -> str | None:
    return value.get(TAG) if type(value) is dict else None


def encode(value: object, *, exact: bool = False, kinds: bool = False) -> Value:
    """Encode a result as the data that it is compared as.

    With `exact`, encode an argument so that `decode` gives it back: tuples stay tuples, and
    nothing is consumed or converted. With `kinds`, a result keeps the kind of each container.
    """
    return _Encoder(exact, kinds or exact).encode(value, 0)


class _Encoder:
    # Subclasses are read through the base type's methods: their own may say anything.

    def __init__(self, exact: bool, kinds: bool) -> None:
        self.exact = exact
        self.kinds = kinds
        self.items_left = MAX_ITEMS

    def encode(self, value: Any, depth: int) -> Value:
        self.items_left -= 1
        if self.items_left < 0:
            raise TooLargeError(f"has more than {MAX_ITEMS:,} items")
        if depth > MAX_DEPTH:
            raise TooLargeError(f"is nested more than {MAX_DEPTH} deep, or contains itself")
        kind = type(value)
        if value is None or kind is bool:
            return value
        if issubclass(kind, (int, float, str)):
            return _scalar(value)
        if issubclass(kind, dict):
            return self.mapping(dict.items(value), depth)
        if issubclass(kind, list):
            return self.each(list.__iter__(value), depth)
        if issubclass(kind, tuple):
            return self.sequence("tuple", self.each(tuple.__iter__(value), depth))
        if issubclass(kind, (set, frozenset)):
            name = "frozenset" if self.kinds and issubclass(kind, frozenset) else "set"
            return tagged(name, sorted(self.each(value, depth), key=_order))
        return self.other(value, depth)

    def each(self, items: Iterable[object], depth: int) -> list[Value]:
        return [self.encode(item, depth + 1) for item in items]

    def sequence(self, kind: str, items: list[Value]) -> Value:
        return tagged(kind, items) if self.kinds else items

    def mapping(self, items: Iterable[tuple[object, object]], depth: int) -> Value:
        pairs = [[self.encode(k, depth + 1), self.encode(v, depth + 1)] for k, v in items]
        if all(type(key) is str and key != TAG for key, _ in pairs):
            plain = dict(pairs)
            if len(plain) == len(pairs):
                return plain
        return tagged("dict", pairs)

    def other(self, value: Any, depth: int) -> Value:
        kind = type(value)
        for module, name in (("decimal", "Decimal"), *(("datetime", name) for name in _DATES)):
            # No instance exists unless its module is loaded, so nothing needs importing.
            if issubclass(kind, getattr(sys.modules.get(module), name, ())):
                return tagged(name.lower(), str(value)) if self.exact else str(value)
        if self.exact:
            if kind is bytes:
                return tagged("bytes", value.hex())
        elif hasattr(kind, "__dataclass_fields__"):
            fields = sys.modules["dataclasses"].fields(value)
            mapping = self.mapping(((f.name, getattr(value, f.name)) for f in fields), depth)
            return tagged("dataclass", pairs_of(mapping)) if self.kinds else mapping
        elif hasattr(kind, "tolist"):
            plain = self.encode(value.tolist(), depth + 1)
            return self.sequence("array", plain) if type(plain) is list else plain
        elif issubclass(kind, Iterator):
            return self.sequence("iterator", self.each(value, depth))
        return tagged("object", kind.__name__)


def _scalar(value: int | float | str) -> Value:
    if isinstance(value, str):
        text = str.__str__(value)
        if text.isascii() or not _SURROGATE.search(text):
            return text
        return tagged("str", [ord(character) for character in text])
    if isinstance(value, float):
        real = float.__float__(value)
        return real if math.isfinite(real) else tagged("float", str(real))
    whole = int.__int__(value)
    return whole if whole.bit_length() <= _MAX_PLAIN_BITS else tagged("int", hex(whole))


def decode(value: Value) -> Any:
    """Make the Python value that an exact encoding stands for, or raise ValueError."""
    if type(value) is list:
        return [decode(item) for item in value]
    if type(value) is not dict:
        return value
    if TAG not in value:
        return {key: decode(item) for key, item in value.items()}
    try:
        return _decode_tagged(value[TAG], value["value"])
    except (KeyError, TypeError, ArithmeticError) as error:
        raise ValueError(f"is not a valid {TAG} {value[TAG]!r} value") from error


def _decode_tagged(name: str, content: Any) -> Any:
    if name == "decimal":
        from decimal import Decimal

        return Decimal(content)
    if name in _DATES:
        import datetime

        return getattr(datetime, name).fromisoformat(content)
    builders: dict[str, Callable[[], Any]] = {
        "float": lambda: float(content),
        "int": lambda: int(content, 16),
        "str": lambda: "".join(map(chr, content)),
        "bytes": lambda: bytes.fromhex(content),
        "tuple": lambda: tuple(map(decode, content)),
        "set": lambda: set(map(decode, content)),
        "frozenset": lambda: frozenset(map(decode, content)),
        "dict": lambda: {decode(key): decode(item) for key, item in content},
    }
    return builders[name]()


def is_result(value: Value, depth: int = 0) -> bool:
    """Tell whether `encode` could have made this: a record's code may have forged it."""
    if depth > MAX_DEPTH:
        return False
    name = tag_of(value)
    if type(value) is dict and TAG in value:
        content = value.get("value")
        if len(value) != 2:
            return False
        if name in ("float", "int", "str"):
            try:
                return bool(_scalar(decode(value)) == value)
            except ValueError:
                return False
        if name == "object":
            return type(content) is str and is_result(content)
        if name not in (*_SEQUENCES, *_MAPPINGS) or type(content) is not list:
            return False
        if name in _MAPPINGS and any(type(pair) is not list or len(pair) != 2 for pair in content):
            return False
    elif type(value) in (int, float, str):
        return type(_scalar(value)) is not dict
    return all(is_result(part, depth + 1) for part in _parts(value))


def pairs_of(value: Value) -> list[list[Value]] | None:
    """List the keys and values of a mapping, in any of its forms."""
    if type(value) is not dict:
        return None
    if TAG not in value:
        return [[key, item] for key, item in value.items()]
    return value["value"] if value[TAG] in _MAPPINGS else None


def items_of(value: Value) -> list[Value] | None:
    if type(value) is list:
        return value
    return value["value"] if tag_of(value) in _SEQUENCES else None


def _parts(value: Value) -> list[Value]:
    return items_of(value) or [part for pair in pairs_of(value) or () for part in pair]


def may_have_tags(value: Value) -> bool:
    """Rule out tags without a walk, which is much slower. Most values have none."""
    return TAG.encode() in _image(value)


def identical(left: Value, right: Value) -> bool:
    """Prove equality quickly. `==` alone would take true for 1."""
    return bool(left == right) and _image(left) == _image(right)


def _image(value: Value) -> bytes:
    return marshal.dumps(value, 2)  # later versions also record which objects are shared


def opaque_type(value: Value) -> str | None:
    """Name the first object inside that is not data, if there is one."""
    if not may_have_tags(value):
        return None
    if tag_of(value) == "object":
        return str(value["value"])
    return next(filter(None, map(opaque_type, _parts(value))), None)


def equal(left: Value, right: Value, tolerance: float = 0) -> bool:
    """Compare as data: 1.0 equals 1 but not true, NaN equals NaN, and a set has no order."""
    if type(left) is not dict and type(left) is not list and type(left) is type(right):
        return bool(left == right) or _close(left, right, tolerance)
    if identical(left, right):
        return True
    left_items, right_items = items_of(left), items_of(right)
    if left_items is not None and right_items is not None:
        if len(left_items) != len(right_items):
            return False
        if tag_of(left) in SETS or tag_of(right) in SETS:
            return _any_order(left_items, right_items, lambda a, b: equal(a, b, tolerance))
        return all(equal(a, b, tolerance) for a, b in zip(left_items, right_items))
    if type(left) is dict and type(right) is dict:
        return _equal_objects(left, right, tolerance)
    return _close(left, right, tolerance)


def _equal_objects(left: Value, right: Value, tolerance: float) -> bool:
    if TAG not in left and TAG not in right:
        return left.keys() == right.keys() and all(
            equal(item, right[key], tolerance) for key, item in left.items()
        )
    left_pairs, right_pairs = pairs_of(left), pairs_of(right)
    if left_pairs is None or right_pairs is None:
        return bool(left == right) or _close(left, right, tolerance)
    return len(left_pairs) == len(right_pairs) and _any_order(
        left_pairs, right_pairs, lambda a, b: equal(a[0], b[0]) and equal(a[1], b[1], tolerance)
    )


def _close(left: Value, right: Value, tolerance: float) -> bool:
    if tolerance:
        left, right = (decode(v) if tag_of(v) == "int" else v for v in (left, right))
    if type(left) not in (int, float) or type(right) not in (int, float):
        return False
    if left == right or not tolerance:
        return bool(left == right)
    if type(left) is not type(right) and max(abs(left), abs(right)) > _MAX_EXACT_IN_FLOAT:
        from fractions import Fraction  # subtraction would first round the integer to a float

        left, right = Fraction(left), Fraction(right)
    return bool(abs(left - right) <= tolerance)


def _any_order(left: list[Value], right: list[Value], same: Callable[[Value, Value], bool]) -> bool:
    left, right = sorted(left, key=_order), sorted(right, key=_order)
    in_order = list(map(same, left, right))
    if all(in_order) or len(left) > _MAX_MATCHED:
        return all(in_order)
    # A tolerance or a nested set can sort partners apart, so look for a perfect matching.
    # No pair is compared twice: that would double the work at each level of nesting.
    candidates = []
    for i, a in enumerate(left):
        candidates.append(
            [j for j, b in enumerate(right) if (in_order[i] if i == j else same(a, b))]
        )
        if not candidates[i]:
            return False
    partner: dict[int, int] = {}

    def place(i: int, tried: set[int]) -> bool:
        for j in candidates[i]:
            if j not in tried:
                tried.add(j)
                if j not in partner or place(partner[j], tried):
                    partner[j] = i
                    return True
        return False

    return all(place(i, set()) for i in range(len(left)))


def comparable(value: Value) -> Value:
    """Drop the objects' addresses from what was raised, to compare it with another run's."""
    if tag_of(value) != "raised" or type(value.get("value")) is not str:
        return value
    return tagged("raised", OBJECT_ADDRESS.sub("", value["value"]))


def _order(value: Value) -> tuple[int, Any]:
    """Make a sort key under which equal values come together."""
    if type(value) in (int, float):
        return 0, value
    if type(value) is str:
        return 1, value
    if (items := items_of(value)) is not None:
        return 2, [_order(item) for item in items]
    if (pairs := pairs_of(value)) is not None:
        return 3, sorted(map(_order, pairs))
    return 4, json.dumps(value)
