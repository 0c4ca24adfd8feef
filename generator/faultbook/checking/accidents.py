"""The one rule for accidents, above every harness: try again, and else prove nothing."""

import time
from collections.abc import Callable, Mapping

import msgspec

from faultbook import values
from faultbook.evidence.accidents import spoilt_checks
from faultbook.evidence.differences import summary
from faultbook.evidence.model import Outcome
from faultbook.evidence.verdicts import check_name
from faultbook.execution.jobs import Accident
from faultbook.execution.runner import Runner

_PAUSES = (0, 0.2, 0.8)  # in seconds, before each try, for a burst of load to end


def without_accidents(
    runner: Runner, run: Callable[[], Outcome], fixed: Outcome | None, *, should_fail: bool = False
) -> Outcome:
    """Give an outcome in which no failure is an accident's, or else a fault that names one."""
    sound: dict[int, values.Value] = {}  # what checks observed in a try that did not spoil them
    for pause in _PAUSES:
        if pause:
            time.sleep(pause)
        outcome = run()
        if not (spoilt := dict(spoilt_checks(outcome, fixed, should_fail=should_fail))):
            return outcome
        if any(accident.kind == "load" for accident in outcome.accidents):
            runner.forget_starved_runs()
        for index, seen in enumerate(outcome.observations):
            if index not in spoilt:
                sound[index] = values.comparable(seen.actual)
            elif index in sound and values.identical(sound[index], values.comparable(seen.actual)):
                del spoilt[index]
        if not spoilt:
            return outcome
        for place, accident in spoilt.items():
            if accident.kind == "refusal":
                return _unjudged(outcome, spoilt, place)
    return _unjudged(outcome, spoilt, next(iter(spoilt)))


def _unjudged(
    outcome: Outcome, spoilt: Mapping[int | None, Accident], index: int | None
) -> Outcome:
    accident = spoilt[index]
    place = "" if index is None else f" by {check_name(index, outcome.observations[index])}"
    fault = f"cannot be judged{place}, because {accident.message}"
    if outcome.fault and accident.message not in outcome.fault:
        fault += f". It {outcome.fault}"
    return msgspec.structs.replace(
        outcome,
        observations=[],
        fault=fault,
        is_accident=True,
        own_failure=_own_failure(outcome, spoilt),
    )


def _own_failure(outcome: Outcome, spoilt: Mapping[int | None, Accident]) -> str | None:
    """Find a failure that no accident touched, or else an act that any sandbox would refuse."""
    for index, seen in enumerate(outcome.observations):
        if not seen.passed and index not in spoilt:
            return f"fails {check_name(index, seen)}: {summary(seen)}"
    acts = (a.message for a in spoilt.values() if a.kind == "refusal" and not a.is_local)
    return next((f"was stopped: {act.rpartition(': ')[0]}" for act in acts), None)
