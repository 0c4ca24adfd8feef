"""Exactly where an actual value departs from the expected one."""

import functools
import itertools
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from faultbook import values
from faultbook.evidence.model import RAISED, STOPPED, Observation
from faultbook.evidence.notation import show, spell
from faultbook.text import clip
from faultbook.values import Value

_FOLD_FROM = 60  # characters that are equal, in a row
_ABSENT = values.tagged(STOPPED, "nothing")
_show_key = functools.lru_cache(maxsize=256)(show)  # a case's values share their keys


class Part(Struct, frozen=True):
    text: str
    kind: Literal["same", "differs", "folded"] = "same"


class Difference(NamedTuple):
    path: str
    actual: Value
    expected: Value

    def __str__(self) -> str:
        place = f"`{clip(self.path, 80)}`: " if self.path else ""
        actual, expected = _around_difference(show(self.actual), show(self.expected))
        return f"{place}{actual}, expected {expected}"


def differences(actual: Value, expected: Value, tolerance: float = 0) -> Iterator[Difference]:
    return _differences(actual, expected, tolerance, "")


def summary(seen: Observation) -> str:
    """One line for a failed check, such as "`net`: 13488, expected 1953"."""
    found = list(itertools.islice(differences(seen.actual, seen.expected, seen.tolerance), 4))
    if not found or values.opaque_type(seen.actual):
        return f"{clip(show(seen.actual), 100)}. {remark(seen) or ''}".strip()
    return "; ".join(map(str, found[:3])) + ("; and more" if len(found) > 3 else "")


def remark(seen: Observation) -> str | None:
    """What a reader would otherwise take for a mistake of the page's."""
    if name := values.opaque_type(seen.actual):
        return f"A `{name}` object is not compared as data. Convert it in a `call`, or return data."
    is_same = values.equal(seen.actual, seen.expected)
    if is_same and not seen.passed:
        return (
            "These look equal as JSON, but the program found them different in Python, "
            "as a tuple is from a list, or a NaN from itself."
        )
    if not seen.passed and type(seen.expected) in (int, float) and _is_numeral(seen.actual):
        return "The result is text, as a `Decimal` is, and a number is expected."
    if is_same or not seen.passed or values.tag_of(seen.expected) == RAISED:
        return None
    if seen.tolerance:
        return f"These differ, but by no more than the tolerance of {seen.tolerance:g}."
    return "These differ, but the program's own comparison accepted the result."


def marked(value: Value, others: list[Value], tolerance: float = 0) -> list[Part]:
    """The value's notation, in parts: what differs from any of the others, and what does not."""
    unlike = _unlike(value, others, tolerance)
    return _marked(value, unlike, tolerance) if unlike else [Part(show(value))]


def _unlike(value: Value, others: list[Value], tolerance: float) -> list[Value]:
    return [other for other in others if not values.equal(value, other, tolerance)]


def _marked(value: Value, others: list[Value], tolerance: float) -> list[Part]:
    if type(value) is str and all(type(other) is str for other in others):
        return _marked_text(value, others)
    children = _children(value) if type(value) in (list, dict) else None
    if not children or not all(_same_shape(value, other) for other in others):
        return [Part(show(value), "differs")]
    is_list = type(value) is list
    theirs = [_children(other) for other in others]
    parts = [Part("[" if is_list else "{")]
    equal_run: list[str] = []
    for index, (key, item) in enumerate(children.items()):
        lead = (", " if index else "") + ("" if is_list else f"{key}: ")
        if unlike := _unlike(item, [other.get(key, _ABSENT) for other in theirs], tolerance):
            parts += [*_fold("".join(equal_run)), Part(lead), *_marked(item, unlike, tolerance)]
            equal_run = []
        else:
            equal_run.append(lead + show(item))
    return [*parts, *_fold("".join(equal_run)), Part("]" if is_list else "}")]


def _is_numeral(value: Value) -> bool:
    return type(value) is str and value.removeprefix("-").replace(".", "", 1).isdecimal()


def _fold(text: str) -> list[Part]:
    if len(text) < _FOLD_FROM:
        return [Part(text)]
    comma = ", " if text.startswith(", ") else ""
    return [Part(comma), Part(text.removeprefix(comma), "folded")]


def _marked_text(text: str, others: list[str]) -> list[Part]:
    start = len(os.path.commonprefix([text, *others]))
    end = len(text) - len(os.path.commonprefix([each[start:][::-1] for each in (text, *others)]))
    if start == end or len(text) <= 8:  # too little to mark on its own
        return [Part(show(text), "differs")]
    head, middle, tail = (spell(t, whole=text) for t in (text[:start], text[start:end], text[end:]))
    before = [*_fold(head[:-20]), Part(head[-20:])]
    after = [Part(tail[:20]), *_fold(tail[20:])]
    return [Part('"'), *before, Part(middle, "differs"), *after, Part('"')]


def _children(value: Value) -> dict[str, Value]:
    """By the notation of each one's key or index."""
    if type(value) is list:
        return {str(index): item for index, item in enumerate(value)}
    if values.TAG not in value:
        return dict(zip(map(_show_key, value), value.values(), strict=True))
    return {show(key): item for key, item in values.pairs_of(value) or ()}


def _same_shape(left: Value, right: Value) -> bool:
    if type(left) is list:
        return type(right) is list
    return _is_mapping(left) and _is_mapping(right)


def _is_mapping(value: Value) -> bool:
    return type(value) is dict and value.get(values.TAG, "dict") == "dict"


def _differences(actual: Value, expected: Value, slack: float, path: str) -> Iterator[Difference]:
    if values.equal(actual, expected, slack):
        return
    if not _same_shape(actual, expected) or (type(actual) is list and len(actual) != len(expected)):
        yield Difference(path, actual, expected)
        return
    ours, theirs = _children(actual), _children(expected)
    for key in theirs | ours:
        name = key[1:-1] if key[0] == '"' and key[1:-1].isidentifier() else None
        below = f"{path}.{name}".removeprefix(".") if name else f"{path}[{key}]"
        yield from _differences(ours.get(key, _ABSENT), theirs.get(key, _ABSENT), slack, below)


def _around_difference(left: str, right: str) -> tuple[str, str]:
    """Clipped, but never so that the two look alike."""
    start = len(os.path.commonprefix([left, right]))
    if start > 60:
        left, right = "…" + left[start - 20 :], "…" + right[start - 20 :]
    return clip(left, 120), clip(right, 120)
