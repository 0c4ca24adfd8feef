"""Decide whether the answer to one check passes it.

The browser runs this module too, so it uses the standard library and `values` alone.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

from faultbook.base import values
from faultbook.base.values import Value

Place = tuple[Any, ...]  # the indexes and keys that lead to a part of a value

NO_FIXED_CODE: Any = object()

_ANY_ITEM, _ANY_KEY = object(), object()


def passes(
    answer: dict[str, Any],
    *,
    expected: Value,
    tolerance: float = 0,
    exact: bool = False,
    fixed: Value = NO_FIXED_CODE,
) -> bool:
    """Judge the call driver's answer. `fixed` is what the fixed code gave for the same check."""
    if values.tag_of(expected) == "raised":
        return expected["value"] in answer.get("error", ())
    if "value" not in answer or values.opaque_type(actual := answer["value"]):
        return False
    return values.equal(actual, expected, tolerance) and not wrong_kind(
        actual, expected, fixed, exact
    )


def needs_fixed(actual: Value, exact: bool) -> bool:
    """Tell whether the verdict on this value can depend on what the fixed code returns."""
    return exact or (values.may_have_tags(actual) and bool(_sets(actual, ())))


def wrong_kind(actual: Value, expected: Value, fixed: Value, exact: bool) -> str | None:
    """Say which container is of a kind that the fixed code does not return there, if any is.

    Without `exact`, only a set can be wrong: it would pass for a list in whatever order.
    """
    if fixed is NO_FIXED_CODE or not needs_fixed(actual, exact):
        return None
    unordered: set[Place] = set()
    # Items that lose their order come to share places, where more of them may then lose theirs.
    while more := (_sets(expected, unordered) | _sets(fixed, unordered)) - unordered:
        unordered |= more
    wanted: dict[Place, set[str]] = {}
    for place, kind in _containers(fixed, unordered):
        wanted.setdefault(place, set()).add(kind)
    for place, kind in _containers(actual, unordered):
        kinds = wanted.get(place, set())
        if exact and kinds and kind not in kinds:
            return f"{_describe(place, kind, min(kinds))}, and the check is `exact`."
        if kind in values.SETS and place not in unordered:
            return f"{_describe(place, kind, min(kinds, default='list'))}. A set has no order."
    return None


def _sets(value: Value, unordered: Container[Place]) -> set[Place]:
    return {place for place, kind in _containers(value, unordered) if kind in values.SETS}


def _containers(
    value: Value, unordered: Container[Place], place: Place = ()
) -> Iterator[tuple[Place, str]]:
    """Yield the place and kind of each container. Items that have no order share one place."""
    if (items := values.items_of(value)) is not None:
        kind = values.tag_of(value) or "list"
        yield place, kind
        has_order = kind not in values.SETS and place not in unordered
        for index, item in enumerate(items):
            if type(item) in (list, dict):
                yield from _containers(item, unordered, (*place, index if has_order else _ANY_ITEM))
    elif (pairs := values.pairs_of(value)) is not None:
        yield place, values.tag_of(value) or "dict"
        for key, item in pairs:
            if type(key) in (list, dict):
                yield from _containers(key, unordered, (*place, _ANY_KEY))
                key = _ANY_ITEM
            yield from _containers(item, unordered, (*place, key))


def _describe(place: Place, kind: str, wanted: str) -> str:
    steps = ("[…]" if step in (_ANY_ITEM, _ANY_KEY) else f"[{step!r:.40}]" for step in place[:8])
    subject = f"The part at `{''.join(steps)}`" if place else "The result"
    return f"{subject} is {_a(kind)}, where the fixed code returns {_a(wanted)}"


def _a(kind: str) -> str:
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"
