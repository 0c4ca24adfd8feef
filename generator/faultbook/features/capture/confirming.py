"""Running a case again and again before it is written, so that chance does not make one."""

from collections.abc import Callable, Mapping, Sequence

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.checking.accidents import AccidentError
from faultbook.checking.runnable import RunnableCase
from faultbook.evidence.model import Outcome
from faultbook.evidence.verdicts import failures
from faultbook.execution.runner import Runner
from faultbook.features.capture.trials import Objection

# A test of pure chance fails on broken and passes on fixed one time in four at best. So with the
# trial that chose it, it gets through once in 65,536 times.
ROUNDS = 7
_RESTARTS = 6  # each is rid of three in four such functions

Outcomes = Mapping[str, Outcome]


def steady_tests(
    runner: Runner, runnable_of: Callable[[Sequence[str]], RunnableCase], tests: Sequence[str]
) -> list[str] | Objection:
    """Give the tests that show the bug in every round. A function that varies is left out whole."""
    objection: Objection = "flaky", ""
    for _ in range(_RESTARTS):
        runnable = runnable_of(tests)
        first = _round(runner, runnable, 0)
        if fault := next((f"{role} {o.fault}" for role, o in first.items() if o.fault), None):
            return "not-verified", fault
        if first["broken"].passed:
            return objection if objection[1] else ("flaky", "run again, its tests pass on broken")
        varying = {seen.check: "fixed" for seen in first["fixed"].observations if not seen.passed}
        for number in range(1, ROUNDS):
            varying = varying or _varying(first, _round(runner, runnable, number))
        if not varying:
            return list(tests)
        name, role = next(iter(varying.items()))
        objection = "flaky", f"{clip(name, 150)} sometimes passes on {role}, and sometimes not"
        functions = {TestId.parse(name).function for name in varying}
        if not (tests := [test for test in tests if TestId.parse(test).function not in functions]):
            break
    return objection


def _round(runner: Runner, runnable: RunnableCase, number: int) -> Outcomes:
    """Run every version. The first round is the one that later checks find in the cache."""
    with runner.retaking(f"round {number}" if number else ""):
        outcomes = runnable.run_versions(runner)
    for role, outcome in outcomes.items():
        if outcome.is_accident:
            raise AccidentError(f"{role} {failures(outcome)[0]}")
    return outcomes


def _varying(first: Outcomes, other: Outcomes) -> dict[str, str]:
    """Find each check whose result differs between two rounds, and the version where it does."""
    results = {(role, s.check): s.passed for role, run in other.items() for s in run.observations}
    return {
        seen.check: role
        for role, outcome in first.items()
        for seen in outcome.observations
        if results.get((role, seen.check)) != seen.passed
    }
