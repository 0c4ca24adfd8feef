"""Finding the tests that show a change to be a fix, or the reason that none does."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec import structs

from faultbook.checking.accidents import log_without_accidents
from faultbook.checking.uncompiled import uncompiled
from faultbook.checking.workbench import Workbench
from faultbook.features.capture.choosing import Trial
from faultbook.features.capture.confirming import steady_tests
from faultbook.features.capture.intent import Intent
from faultbook.features.capture.novelty import novelty
from faultbook.features.capture.samples import Samples
from faultbook.features.capture.trials import Objection, Trials
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.records.model import Case


def with_telling_tests(
    bench: Workbench, case: Case, samples: Samples, intent: Intent | None
) -> Case | Objection:
    """Narrow a case's tests to those that show a fix. Without an `intent`, any change will do."""
    trials = _trials(bench, case)
    if samples.suspects:
        case = structs.replace(case, test_data=_test_data(trials, samples) or None)
        trials = _trials(bench, case)
        if not trials.history.repaired_files():
            return "no-code", ""

    def choose(trial: Trial) -> list[str] | Objection:
        if objection := trials.objection(trial, intent):
            return objection
        broken, mended = trial.before[0], trial.mended_since_broken()
        if intent and (sign := novelty(trials, broken, mended, intent)):
            return "feature", sign
        tests = trial.tests_for_a_case(lambda name: trials.lacks_a_name(broken, name))
        return steady_tests(trials.runner, lambda some: bench.runnable(_with(case, some)), tests)

    found = _first_that_holds(trials, choose)
    if isinstance(found, list):
        return _with(case, found)
    is_vague = found[0] in ("passed-before", "not-fixed")
    unseen = uncompiled(trials.runner, trials.history) if is_vague else None
    return ("cannot-run", unseen) if unseen else found


def _first_that_holds(
    trials: Trials, choose: Callable[[Trial], list[str] | Objection]
) -> list[str] | Objection:
    """Try the tests alone, and else after the earlier tests of their files."""
    found = choose(alone := trials.alone())
    if isinstance(found, list) or found[0] == "feature" or not alone.before[0].endings:
        return found
    later = trials.after_earlier_tests()
    return tests if later and isinstance(tests := choose(later), list) else found


def _trials(bench: Workbench, case: Case) -> Trials:
    runnable = bench.runnable(case)
    harness = runnable.harness(TestHarness)
    assert harness and runnable.history
    return Trials(bench.runner_for(runnable.needs), harness, runnable.history)


def _test_data(trials: Trials, samples: Samples) -> list[str]:
    runner, harness = trials.runner, replace(trials.harness, watched_files=tuple(samples.suspects))
    log = log_without_accidents(
        runner, lambda: harness.try_tests(runner, harness.fixed, harness.tests)
    )
    return samples.shown_by(log.openers)


def _with(case: Case, tests: Sequence[str]) -> Case:
    return structs.replace(case, tests=list(tests))
