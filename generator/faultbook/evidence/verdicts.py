"""The rules that give a record its status."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import UNSET

from faultbook.base import values
from faultbook.base.text import clip, count
from faultbook.evidence.differences import differences, summary
from faultbook.evidence.model import Evidence, Outcome, Status
from faultbook.evidence.notation import show
from faultbook.evidence.observations import Observation
from faultbook.records.model import Case, SavedCheck, StoredRun, Submission
from faultbook.records.problems import Problem

Repeats = Mapping[str, Sequence[Outcome]]  # for each implementation, one outcome for each repeat

STORED_FIELDS = ("check", "actual", "expected", "passed")  # of an observation
_stored_parts = operator.attrgetter(*STORED_FIELDS)
_MAX_PROBLEMS = 20


def judge_case(
    case: Case, repeats: Repeats, drift_of: Callable[[StoredRun, Outcome], Iterator[str]]
) -> Evidence:
    outcomes = {role: runs[0] for role, runs in repeats.items()}
    drift = (
        f"{role}: {message}"
        for role, outcome in outcomes.items()
        if (stored := getattr(case.verification, role, None))
        for message in drift_of(stored, outcome)
    )
    return _judge(repeats, {"refuted": _false_story(outcomes), "drifted": drift})


def judge_submission(submission: Submission, repeats: Sequence[Outcome]) -> Evidence:
    return _judge({"submission": repeats}, {"drifted": _stale(submission.checks, repeats[0])})


def check_name(index: int, seen: Observation) -> str:
    name = clip(seen.check, 80)
    return f"check {index + 1}" + ("" if name.lower() == f"check {index + 1}" else f" ({name})")


def failures(outcome: Outcome) -> list[str]:
    """Say why an outcome does not pass, in words that follow its name."""
    if outcome.fault:
        return [outcome.fault]
    failed = ((i, seen) for i, seen in enumerate(outcome.observations) if not seen.passed)
    return [f"fails {check_name(index, seen)}: {summary(seen)}" for index, seen in failed]


def _judge(repeats: Repeats, rules: dict[Status, Iterator[str]]) -> Evidence:
    """Give the first status that applies. The rules are lazy, so each may rely on the earlier."""
    outcomes = {role: runs[0] for role, runs in repeats.items()}
    first: dict[Status, Iterator[str]] = {"error": _faults(repeats), "flaky": _variation(repeats)}
    for status, rule in (first | rules).items():
        if found := list(rule):
            if len(found) > _MAX_PROBLEMS:
                found[_MAX_PROBLEMS:] = [f"and {count(len(found) - _MAX_PROBLEMS, 'more problem')}"]
            return Evidence(status, [Problem(message) for message in found], outcomes)
    return Evidence("verified", [], outcomes)


def _faults(repeats: Repeats) -> Iterator[str]:
    for role, runs in repeats.items():
        if all(run.fault for run in runs):
            yield f"{role} {runs[0].fault}"
        elif spoilt := next((run for run in runs if run.is_accident), None):
            yield f"{role} {spoilt.fault}"


def _variation(repeats: Repeats) -> Iterator[str]:
    for role, (first, *others) in repeats.items():
        for number, other in enumerate(others, 2):
            if varied := list(_varied(first, other, number)):
                yield from (f"{role} varies: {how}" for how in varied)
                break


def _varied(first: Outcome, other: Outcome, number: int) -> Iterator[str]:
    if first.fault or other.fault:
        crashed, sound = (1, number) if first.fault else (number, 1)
        yield f"run {sound} gave observations, but run {crashed} {first.fault or other.fault}"
    elif len(first.observations) != len(other.observations):
        made = count(len(first.observations), "check")
        yield f"run 1 made {made}, and run {number} made {len(other.observations)}"
    else:
        for index, (a, b) in enumerate(zip(first.observations, other.observations, strict=True)):
            for field in STORED_FIELDS:
                left, right = getattr(a, field), getattr(b, field)
                if not values.equal(values.comparable(left), values.comparable(right)):
                    seen = f"{_brief(left)} in run 1, and {_brief(right)} in run {number}"
                    yield f"{check_name(index, a)}: `{field}` was {seen}"
                    break


def _false_story(outcomes: Mapping[str, Outcome]) -> Iterator[str]:
    fixed = outcomes["fixed"].observations
    yield from (f"fixed {failure}" for failure in failures(outcomes["fixed"]))
    for role, outcome in outcomes.items():
        if role == "fixed":
            continue
        if outcome.passed:
            meaning = "the checks do not show the bug" if role == "broken" else "it is not wrong"
            yield f"{role} passes every check, so {meaning}"
        if len(outcome.observations) != len(fixed):
            made = count(len(outcome.observations), "check")
            yield f"{role} makes {made}, and fixed makes {len(fixed)}"
            continue
        for index, (ours, theirs) in enumerate(zip(outcome.observations, fixed, strict=True)):
            if ours.check != theirs.check:
                names = f"{_brief(ours.check)} in {role}, and {_brief(theirs.check)} in fixed"
                yield f"check {index + 1} is {names}"
            elif not values.equal(ours.expected, theirs.expected):
                found = _contrast(ours.expected, theirs.expected, f"{role} expects", "fixed")
                yield f"{check_name(index, ours)}: {found}"


def stored_drift(stored: StoredRun, outcome: Outcome, *, is_encoded: bool = True) -> Iterator[str]:
    saved = stored.observations
    if saved is not None and len(saved) != len(outcome.observations):
        yield f"{count(len(saved), 'check')} stored, but {len(outcome.observations)} seen"
        return
    for index, (old, new) in enumerate(zip(saved or (), outcome.observations, strict=False)):
        if values.identical(_stored_parts(old), _stored_parts(new)):  # as nearly all are
            continue
        for field in STORED_FIELDS:
            before, now = getattr(old, field), getattr(new, field)
            if before is UNSET or values.identical(*map(values.comparable, (before, now))):
                continue
            # Stored values are anyone's JSON, so tags in them count as plain data.
            before = str(before) if field == "check" else _encoded(before)
            if not values.equal(before, now := _encoded(now) if is_encoded else now):
                found = _contrast(before, now, "stored", "seen")
                yield f"{check_name(index, new)}, `{field}`: {found}"
                break
    for field in ("passed", "exit_code"):
        if getattr(stored, field) not in (None, now := getattr(outcome, field)):
            yield f"`{field}`: stored {getattr(stored, field)}, seen {now}"


def _encoded(value: Any) -> values.Value:
    try:
        return values.encode(value)
    except values.TooLargeError:
        return values.tagged("object", "oversized")


def saved_positions(saved: Sequence[SavedCheck], outcome: Outcome) -> list[int | None]:
    """Find each saved check's observation. They go by name, so a case can gain checks."""
    unclaimed = dict(enumerate(outcome.observations))
    indexes = []
    for position, check in enumerate(saved):
        named = (index for index, seen in unclaimed.items() if seen.check == check.name)
        index = next(named, -1) if check.name else position
        indexes.append(index if unclaimed.pop(index, None) else None)
    return indexes


def _stale(saved: Sequence[SavedCheck], outcome: Outcome) -> Iterator[str]:
    for check, index in zip(saved, saved_positions(saved, outcome), strict=True):
        if check.passed is None:
            continue
        if index is None:
            yield f"the saved check {_brief(check.name or '')} is not one of the case's"
        elif (seen := outcome.observations[index]).passed != check.passed:
            now = "passes" if seen.passed else f"fails: {summary(seen)}"
            was = "passed" if check.passed else "failed"
            yield f"{check_name(index, seen)} was saved as {was}, but now {now}"


def _contrast(left: values.Value, right: values.Value, left_name: str, right_name: str) -> str:
    path, left, right = next(differences(left, right), ("", left, right))
    place = f"at `{clip(path, 80)}`, " if path else ""
    return f"{place}{left_name} {_brief(left)}, {right_name} {_brief(right)}"


def _brief(value: values.Value) -> str:
    return clip(show(value), 120)
