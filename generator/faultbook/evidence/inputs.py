"""Pairing the calls that a traced program made with the checks that it printed."""

import json
import re
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import UNSET

from faultbook import values
from faultbook.evidence.model import Observation, Outcome
from faultbook.execution.jobs import Run
from faultbook.values import Value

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


def harness_of(source: str, entry: str) -> str:
    start, end = entry_span(source, entry) or (0, 0)
    return source[:start] + source[end:]


def paired_calls(judged: Outcome, traced: Run) -> list[TracedCall | None]:
    """For each check, the one call that certainly gave its `actual`."""
    observations = judged.observations
    calls = _calls(traced) if (traced.stdout, traced.limit) == (judged.stdout, None) else []
    at_position = defaultdict(list)
    for call in calls:
        at_position[call.position].append(call)
    paired: list[TracedCall | None] = []
    for index, seen in enumerate(observations):
        candidates = at_position[index]
        if len(candidates) != 1 or not (candidates[0].raised or _gave(candidates[0], seen)):
            candidates = _by_value(calls, seen, observations)
        is_certain = len(candidates) == 1 and _is_data([candidates[0].args, candidates[0].kwargs])
        paired.append(candidates[0] if is_certain else None)
    return paired


def _by_value(
    calls: list[TracedCall], seen: Observation, observations: list[Observation]
) -> list[TracedCall]:
    """Where the order proves nothing, a result that only one call and one check have does."""
    if not len(calls) == len(observations) <= _MAX_UNORDERED:
        return []
    if sum(values.equal(other.actual, seen.actual) for other in observations) != 1:
        return []
    return [call for call in calls if _gave(call, seen)]


def _gave(call: TracedCall, seen: Observation) -> bool:
    if call.result is UNSET:
        return False
    try:
        if call.result == seen.actual and values.equal(call.result, seen.actual):
            return True
        printed = json.loads(json.dumps(values.decode(call.result), default=str))
        return values.equal(values.encode(printed), seen.actual)
    except (ValueError, TypeError):
        return False


def _is_data(value: Value) -> bool:
    try:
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
