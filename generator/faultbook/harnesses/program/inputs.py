"""Pairing the calls that a traced program made with the checks that it printed."""

import json
import re
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import UNSET

from faultbook.base import values
from faultbook.base.values import Value
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation
from faultbook.execution.jobs import Run
from faultbook.records.json_text import is_too_deep

_MAX_UNORDERED = 200


class TracedCall(msgspec.Struct, frozen=True):
    position: int | None  # how many observations there were when it was made
    args: list[Value]
    kwargs: dict[str, Value]
    result: Any = UNSET
    raised: str | None = None


def entry_span(source: str, entry: str) -> tuple[int, int] | None:
    """Where the top-level definition of the entry function lies, if there is one."""
    found = re.search(rf"(?m)^def {re.escape(entry)}\(.*\n(?:(?:[ \t#)].*)?\n)*", source)
    return found.span() if found else None


def outside_entry(source: str, entry: str) -> str:
    start, end = entry_span(source, entry) or (0, 0)
    return source[:start] + source[end:]


def paired_calls(judged: Outcome, traced: Run) -> list[TracedCall | None]:
    """For each check, the one call that certainly gave its `actual`."""
    observations = judged.observations
    calls = _calls(traced) if (traced.stdout, traced.limit) == (judged.stdout, None) else []
    guesses, is_witnessed = _guesses(calls, len(observations))
    fitting = {
        index: call
        for index, call in guesses.items()
        if _gave(call, observations[index]) or (is_witnessed and call.raised)
    }
    if not is_witnessed or len(fitting) < len(guesses):
        # The harness may have sorted its checks, and then equal results could have changed places.
        fitting = {i: call for i, call in fitting.items() if _is_unique(i, observations)}
    return [
        call if (call := fitting.get(index)) and _is_data([call.args, call.kwargs]) else None
        for index in range(len(observations))
    ]


def _guesses(calls: list[TracedCall], checks: int) -> tuple[dict[int, TracedCall], bool]:
    """Each check's call by their order, and whether the checks were seen to follow the calls."""
    at_position = defaultdict(list)
    for call in calls:
        at_position[call.position].append(call)
    if len(calls) == checks and (None in at_position or len(at_position[0]) == checks > 1):
        return dict(enumerate(calls)), False
    return {i: at_position[i][0] for i in range(checks) if len(at_position[i]) == 1}, True


def _is_unique(index: int, observations: list[Observation]) -> bool:
    actual = observations[index].actual
    return (
        len(observations) <= _MAX_UNORDERED
        and sum(values.equal(other.actual, actual) for other in observations) == 1
    )


def _gave(call: TracedCall, seen: Observation) -> bool:
    if call.result is UNSET:
        return False
    try:
        if call.result == seen.actual and values.equal(call.result, seen.actual):
            return True
        printed = json.loads(json.dumps(values.decode(call.result), default=str))
        return values.equal(values.encode(printed), seen.actual)
    except (ValueError, TypeError, RecursionError):
        return False


def _is_data(value: Value) -> bool:
    try:
        if not values.may_have_tags(value):
            return not is_too_deep(value)
        decoded = values.decode(value)
        return json.dumps(values.encode(decoded, exact=True)) == json.dumps(value)
    except (ValueError, RecursionError):
        return False


def _calls(traced: Run) -> list[TracedCall]:
    try:
        lines = [json.loads(line) for line in traced.answer.splitlines()]
        return msgspec.convert(lines, list[TracedCall])
    except (ValueError, RecursionError, msgspec.ValidationError):
        return []
