"""A quicker edition of a case, for the many runs of its history."""

from collections.abc import Mapping
from dataclasses import replace

from faultbook.base.test_ids import TestId
from faultbook.checking.probes.controls import Controls
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import FromRepository
from faultbook.evidence.model import Outcome
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.thinning import thinned


def thinner(
    runner: Runner, runnable: RunnableCase, outcomes: Mapping[str, Outcome]
) -> RunnableCase:
    """Empty the other tests in the case's files, if broken then fails and passes just as before."""
    history = runnable.history
    assert history
    ids = [TestId.parse(seen.check) for seen in outcomes["fixed"].observations if seen.test]
    names, files = {name for test in ids for name in test.names}, history.trees["fixed"].files
    modules = {t.file for t in ids if t.file.endswith(".py") and t.file in files} - {
        *history.inline
    }
    thin = {path: text for path in modules if (text := thinned(files[path], names)) != files[path]}
    if not thin:
        return runnable
    lean = replace(history, helpers={**history.helpers, **thin})
    edition = replace(runnable, subject=FromRepository(lean))
    controls = Controls(runner, edition, lean, outcomes, 0)
    pairs = zip(
        outcomes["broken"].observations,
        controls.observe(lean.trees["broken"]).observations,
        strict=True,
    )
    is_alike = (
        now.passed if before.passed else controls.role_failing_like(index, now) == "broken"
        for index, (before, now) in enumerate(pairs)
    )
    return edition if all(is_alike) else runnable
