"""An edition of a case's tests that runs on more commits, and in half the time."""

from collections.abc import Mapping
from dataclasses import replace

from faultbook.checking.probes.controls import Controls
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import FromRepository
from faultbook.evidence.model import Outcome
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.pruning import pruned
from faultbook.repositories.entries import changed_paths


def edition_for_history(
    runner: Runner, runnable: RunnableCase, outcomes: Mapping[str, Outcome]
) -> RunnableCase:
    """Give the easiest edition under which broken and fixed do just as before."""
    lean = _pruned(runnable, [seen.check for seen in outcomes["fixed"].observations if seen.test])
    for edition in (_without_warning_filters(lean), lean):
        if edition is runnable or _shows_the_same(runner, edition, outcomes):
            return edition
    return runnable


def _pruned(runnable: RunnableCase, tests: list[str]) -> RunnableCase:
    history = runnable.history
    assert history
    whole = history.trees["fixed"]
    lean = pruned(whole, history.repository, tests) if tests else whole
    modules = {path: lean.files[path] for path in changed_paths(whole, lean)}
    subject = FromRepository(replace(history, pruned_tests=modules))
    return replace(runnable, subject=subject) if modules else runnable


def _without_warning_filters(runnable: RunnableCase) -> RunnableCase:
    """Drop the fix's filters. They make an old idiom fatal, or name a class that is not there."""
    tests = runnable.harness(TestHarness)
    if not (tests and tests.as_the_project):  # or they are dropped already
        return runnable
    lenient = replace(tests, arguments=(*tests.arguments, "-o", "filterwarnings="))
    return replace(
        runnable, harnesses=(*(lenient if h is tests else h for h in runnable.harnesses),)
    )


def _shows_the_same(runner: Runner, edition: RunnableCase, outcomes: Mapping[str, Outcome]) -> bool:
    assert edition.history
    controls = Controls(runner, edition, edition.history, outcomes, 0)
    again = controls.observe(edition.history.trees["broken"])
    pairs = zip(outcomes["broken"].observations, again.observations, strict=True)
    controls.take = again.day  # as a probe has it, so that both share this run
    is_alike = all(
        now.passed if before.passed else controls.role_failing_like(index, now) == "broken"
        for index, (before, now) in enumerate(pairs)
    )
    return is_alike and controls.rerun("fixed", 0).passed
