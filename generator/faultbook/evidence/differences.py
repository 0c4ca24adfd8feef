"""Exactly where an actual value departs from the expected one."""

import functools
import itertools
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from faultbook.base import values
from faultbook.base.text import clip
from faultbook.base.values import Value
from faultbook.evidence.notation import show, spell
from faultbook.evidence.observations import RAISED, STOPPED, Observation

_FOLD_FROM = 60  # characters that are equal, in a row
_AROUND = 20  # characters of a string that stay unfolded on each side of a difference
_ABSENT = values.tagged(STOPPED, "nothing")
_show_key = functools.lru_cache(maxsize=256)(show)  # a case's values share their keys


class Part(NamedTuple):
    """A stretch of a value's notation."""

    text: str
    kind: Literal["same", "differs", "folded", "omitted"] = "same"


_BRACKETS = {True: (Part("["), Part("]")), False: (Part("{"), Part("}"))}  # by whether it is a list


class Difference(NamedTuple):
    path: str
    actual: Value
    expected: Value

    def in_brief(self) -> tuple[str, str, str]:
        """Write the path and both values, each short enough for one line."""
        return clip(self.path, 80), *_clip_around_difference(show(self.actual), show(self.expected))

    def __str__(self) -> str:
        path, actual, expected = self.in_brief()
        return f"{f'`{path}`: ' if path else ''}{actual}, expected {expected}"


def differences(actual: Value, expected: Value, tolerance: float = 0) -> Iterator[Difference]:
    """Yield the innermost places at which the two values differ."""
    return _differences(actual, expected, tolerance, "")


def summary(seen: Observation) -> str:
    """Describe a failed check in one line, such as "`net`: 13488, expected 1953"."""
    if seen.test:
        return clip(show(seen.actual), 300)  # all that a test expects is to pass
    found = list(itertools.islice(differences(seen.actual, seen.expected, seen.tolerance), 4))
    if not found or values.opaque_type(seen.actual):
        return f"{clip(show(seen.actual), 100)}. {remark(seen) or ''}".strip()
    return "; ".join(map(str, found[:3])) + ("; and more" if len(found) > 3 else "")


def remark(seen: Observation) -> str | None:
    """Explain a verdict that a reader would otherwise take for a mistake of the page's."""
    if name := values.opaque_type(seen.actual):
        return f"A `{name}` object is not compared as data. Convert it in a `call`, or return data."
    if seen.wrong_kind:
        return seen.wrong_kind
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
    """Write the value in parts: what differs from any of the others, and what does not."""
    unlike = _unequal_among(value, others, tolerance)
    return _marked(value, unlike, tolerance) if unlike else [Part(show(value))]


def _unequal_among(value: Value, others: list[Value], tolerance: float) -> list[Value]:
    kind = type(value)
    if kind is str or (kind is int and not tolerance):  # most items, and `!=` is far quicker
        return [other for other in others if other != value or type(other) is bool]
    return [other for other in others if not values.equal(value, other, tolerance)]


def _marked(value: Value, others: list[Value], tolerance: float) -> list[Part]:
    kind = type(value)
    if kind is str and all(type(other) is str for other in others):
        return _marked_text(value, others)
    if kind not in (list, dict) or not value or not all(_same_shape(value, o) for o in others):
        return [Part(show(value), "differs")]
    is_list = kind is list
    theirs = [_children(other) for other in others]
    parts = []
    equal_run, separator = "", ""
    for key, item in _children(value).items():
        lead = separator if is_list else f"{separator}{key}: "
        separator = ", "
        if unlike := _unequal_among(item, [other.get(key, _ABSENT) for other in theirs], tolerance):
            if len(equal_run) >= _FOLD_FROM:
                parts += _fold(equal_run)
                equal_run = ""
            parts.append(Part(equal_run + lead))
            parts += _marked(item, unlike, tolerance)
            equal_run = ""
        else:
            equal_run += lead + show(item)
    opening, closing = _BRACKETS[is_list]
    return [opening, *parts, *_fold(equal_run), closing]


def _is_numeral(value: Value) -> bool:
    return type(value) is str and value.removeprefix("-").replace(".", "", 1).isdecimal()


def _fold(text: str) -> list[Part]:
    """Fold a run of equal items if it is long."""
    if len(text) < _FOLD_FROM:
        return [Part(text)] if text else []
    comma = ", " if text.startswith(", ") else ""
    return [Part(comma), Part(text.removeprefix(comma), "folded")]


def _marked_text(text: str, others: list[str]) -> list[Part]:
    start = len(os.path.commonprefix([text, *others]))
    end = len(text) - len(os.path.commonprefix([each[start:][::-1] for each in (text, *others)]))
    if start == end or len(text) <= 8:  # too little to mark on its own
        return [Part(show(text), "differs")]
    # Cut at spaces where there are some, and before spelling, so that no escape is split.
    near_start, near_end = max(0, start - _AROUND), min(len(text), end + _AROUND)
    near_start = text.rfind(" ", max(0, near_start - _AROUND), near_start) + 1 or near_start
    near_end = text.find(" ", near_end, near_end + _AROUND) + 1 or near_end
    cuts = itertools.pairwise((0, near_start, start, end, near_end, len(text)))
    head, before, middle, after, tail = (spell(text[a:b], whole=text) for a, b in cuts)
    near = [Part(before), Part(middle, "differs"), Part(after)]
    return [Part('"'), *_fold(head), *near, *_fold(tail), Part('"')]


def _children(value: Value) -> dict[str, Value]:
    """Map the notation of each key or index to its item."""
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


def _clip_around_difference(left: str, right: str) -> tuple[str, str]:
    """Clip both texts, but never so that the two look alike."""
    start = len(os.path.commonprefix([left, right]))
    if start > 60:
        left, right = "…" + left[start - 20 :], "…" + right[start - 20 :]
    return clip(left, 120), clip(right, 120)
