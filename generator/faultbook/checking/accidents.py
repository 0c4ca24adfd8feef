"""The one rule for accidents, above every harness: try again, and else prove nothing."""

import dataclasses
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec

from faultbook.base import values
from faultbook.evidence.differences import summary
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, unobserved
from faultbook.evidence.verdicts import check_name
from faultbook.execution.jobs import Accident
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.log import TestLog, outcome_so_far

Spoilt = Mapping[int | None, Accident]  # by the check's index, or None for a fault

_PAUSES = (0, 0.2, 0.8)  # in seconds, before each try, for a burst of load to end

# How Python and other programs report the errors that the sandbox gives.
_DENIED = re.compile(
    "Permission denied|Operation not permitted|Function not implemented|Network is unreachable"
    "|Resource temporarily unavailable|failure in name resolution"
)


class AccidentError(Exception):
    """Says which runs prove nothing, however often they were tried."""


def without_accidents(
    runner: Runner, run: Callable[[], Outcome], fixed: Outcome | None, *, should_fail: bool = False
) -> Outcome:
    """Give an outcome in which no failure is an accident's, or else a fault that names one."""
    outcome, spoilt = _last_try(runner, run, fixed, should_fail=should_fail)
    return _unjudged(outcome, spoilt) if spoilt else outcome


def each_without_accidents(runner: Runner, run: Callable[[], Outcome], fixed: Outcome) -> Outcome:
    """Do as `without_accidents`, but let an accident spoil only the checks that it touched."""
    outcome, spoilt = _last_try(runner, run, fixed, should_fail=False)
    if not spoilt:
        return outcome
    observations = list(outcome.observations)
    for index, accident in spoilt_checks(outcome, fixed, should_fail=False):
        assert index is not None  # `run_each` gives no fault
        observations[index] = unobserved(observations[index], _reason(outcome, index, accident))
    return msgspec.structs.replace(outcome, observations=observations, is_accident=True)


def log_without_accidents(
    runner: Runner, run: Callable[[], TestLog], *, should_fail: bool = False
) -> TestLog:
    """Try some tests that are no checks yet. Raises `AccidentError` if the machine spoils them.

    A refusal is left in the log, since only a case's fixed version can tell what it means.
    """
    logs: list[TestLog] = []

    def run_and_keep() -> Outcome:
        logs.append(run())
        return _without_refusals(outcome_so_far(logs[-1]))

    outcome = without_accidents(runner, run_and_keep, None, should_fail=should_fail)
    if outcome.is_accident:
        raise AccidentError(outcome.fault)
    return logs[-1]


def _last_try(
    runner: Runner, run: Callable[[], Outcome], fixed: Outcome | None, *, should_fail: bool
) -> tuple[Outcome, Spoilt]:
    """Run until nothing is spoilt, a refusal makes that hopeless, or the tries are used up."""
    sound: dict[int, values.Value] = {}  # what checks observed in a try that did not spoil them
    for pause in _PAUSES:
        if pause:
            time.sleep(pause)
        outcome = run()
        if not (spoilt := dict(spoilt_checks(outcome, fixed, should_fail=should_fail))):
            break
        if any(accident.kind == "load" for accident in outcome.accidents):
            runner.forget_starved_runs()
        for index, seen in enumerate(outcome.observations):
            if index not in spoilt:
                sound[index] = values.comparable(seen.actual)
            elif index in sound and values.identical(sound[index], values.comparable(seen.actual)):
                del spoilt[index]
        if not spoilt or any(accident.kind == "refusal" for accident in spoilt.values()):
            break
    return outcome, spoilt


def _without_refusals(outcome: Outcome) -> Outcome:
    def others(accidents: Sequence[Accident]) -> tuple[Accident, ...]:
        return tuple(accident for accident in accidents if accident.kind != "refusal")

    seen = [dataclasses.replace(s, accidents=others(s.accidents)) for s in outcome.observations]
    return msgspec.structs.replace(outcome, observations=seen, accidents=others(outcome.accidents))


def _reason(outcome: Outcome, index: int | None, accident: Accident) -> str:
    place = "" if index is None else f" by {check_name(index, outcome.observations[index])}"
    return f"cannot be judged{place}, because {accident.message}"


def _unjudged(outcome: Outcome, spoilt: Spoilt) -> Outcome:
    """Make a fault that names the first refusal, or else the first accident."""
    index, accident = min(spoilt.items(), key=lambda item: item[1].kind != "refusal")
    fault = _reason(outcome, index, accident)
    if outcome.fault and accident.message.removeprefix("it ") not in outcome.fault:
        fault += f". It {outcome.fault}"
    return msgspec.structs.replace(
        outcome,
        observations=[],
        fault=fault,
        is_accident=True,
        own_failure=_own_failure(outcome, spoilt),
    )


def _own_failure(outcome: Outcome, spoilt: Spoilt) -> str | None:
    """Find a failure that no accident touched, or else an act that any sandbox would refuse."""
    for index, seen in enumerate(outcome.observations):
        if not seen.passed and index not in spoilt:
            return f"fails {check_name(index, seen)}: {summary(seen)}"
    acts = (a.message for a in spoilt.values() if a.kind == "refusal" and not a.is_local)
    return next((f"was stopped: {act.rpartition(': ')[0]}" for act in acts), None)


def spoilt_checks(
    outcome: Outcome, fixed: Outcome | None, *, should_fail: bool
) -> Iterator[tuple[int | None, Accident]]:
    """Yield the index of each check that proves nothing, or None for a fault, and the cause.

    `fixed` is the control: it shows which refusals the case's code meets and gets over.
    If code that `should_fail` passes everything, that is doubted as a failure would be.
    """
    is_surprise = should_fail and outcome.passed
    if outcome.fault:
        control = (fixed.accidents, fixed.stderr) if fixed and not fixed.fault else ((), "")
        if cause := _cause(outcome.accidents, outcome.fault + outcome.stderr, *control):
            yield None, cause
    for index, seen in enumerate(outcome.observations):
        if not seen.accidents:
            continue
        if not seen.passed or is_surprise:
            cause = _cause(seen.accidents, _words(outcome, index), *_control(fixed, index))
        elif values.tag_of(seen.actual) == RAISED:  # `raises: OSError` is met by any refusal
            cause = _reported_refusal(seen.accidents, str(seen.actual))
        else:
            cause = None
        if cause:
            yield index, cause


def _cause(
    accidents: Sequence[Accident], words: str, harmless: Sequence[Accident], usual_words: str
) -> Accident | None:
    if not _DENIED.search(usual_words) and (refusal := _reported_refusal(accidents, words)):
        return refusal
    got_over = {accident.message: accident.times for accident in harmless}
    suspects = [
        accident
        for accident in accidents
        if accident.kind != "refusal"
        or not (accident.only_if or accident.times <= got_over.get(accident.message, 0))
    ]
    # A refusal comes first, since trying again cannot help.
    return min(suspects, key=lambda accident: accident.kind != "refusal", default=None)


def _reported_refusal(accidents: Sequence[Accident], words: str) -> Accident | None:
    """Find the refusal that a failure's own words report. The last is the likeliest."""
    if not _DENIED.search(words):
        return None
    refusals = [each for each in reversed(accidents) if each.kind == "refusal"]
    named = (each for each in refusals if each.only_if and each.only_if in words)
    return next((each for each in refusals if not each.only_if), None) or next(named, None)


def _control(fixed: Outcome | None, index: int) -> tuple[Sequence[Accident], str]:
    if fixed and index < len(fixed.observations) and fixed.observations[index].passed:
        return fixed.observations[index].accidents, _words(fixed, index)
    return (), ""


def _words(outcome: Outcome, index: int) -> str:
    seen = outcome.observations[index]
    return f"{seen.actual} {seen.stderr or outcome.stderr}"
