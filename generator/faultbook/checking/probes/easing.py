"""An edition of a case that runs quicker and on older code, for the many runs of its history."""

from collections.abc import Mapping
from dataclasses import replace

from faultbook.base.test_ids import TestId
from faultbook.checking.probes.controls import Controls
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import FromRepository
from faultbook.evidence.model import Outcome
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.thinning import thinned
from faultbook.repositories.pytest_config import config_for, settings_in

# An old commit has these under a newer Python, and a fix's `filterwarnings` can make them fatal.
_OF_AGE = ("-W", "ignore::DeprecationWarning", "-W", "ignore::SyntaxWarning")


def edition_for_history(
    runner: Runner, runnable: RunnableCase, outcomes: Mapping[str, Outcome]
) -> RunnableCase:
    """Give the easiest edition under which broken fails and passes just as before."""
    thin = _thin(runnable, outcomes)
    for edition in (_lenient(thin), thin):
        if edition is runnable or _shows_the_same(runner, edition, outcomes):
            return edition
    return runnable


def _thin(runnable: RunnableCase, outcomes: Mapping[str, Outcome]) -> RunnableCase:
    """Empty the other tests in the case's files."""
    history = runnable.history
    assert history
    ids = [TestId.parse(seen.check) for seen in outcomes["fixed"].observations if seen.test]
    names, files = {name for test in ids for name in test.names}, history.trees["fixed"].files
    modules = {t.file for t in ids if t.file.endswith(".py") and t.file in files} - {
        *history.inline
    }
    thin = {path: text for path in modules if (text := thinned(files[path], names)) != files[path]}
    lean = replace(history, helpers={**history.helpers, **thin})
    return replace(runnable, subject=FromRepository(lean)) if thin else runnable


def _lenient(runnable: RunnableCase) -> RunnableCase:
    tests = runnable.harness(TestHarness)
    if not (tests and tests.as_the_project):  # otherwise no warning is fatal
        return runnable
    config = config_for(tests.fixed, (TestId.parse(test).file for test in tests.tests))
    if not config or "error" not in str(settings_in(tests.fixed, config)):
        return runnable
    lenient = replace(tests, arguments=(*tests.arguments, *_OF_AGE))
    return replace(
        runnable, harnesses=tuple(lenient if h is tests else h for h in runnable.harnesses)
    )


def _shows_the_same(runner: Runner, edition: RunnableCase, outcomes: Mapping[str, Outcome]) -> bool:
    assert edition.history
    controls = Controls(runner, edition, edition.history, outcomes, 0)
    again = controls.observe(edition.history.trees["broken"])
    pairs = zip(outcomes["broken"].observations, again.observations, strict=True)
    return all(
        now.passed if before.passed else controls.role_failing_like(index, now) == "broken"
        for index, (before, now) in enumerate(pairs)
    )
