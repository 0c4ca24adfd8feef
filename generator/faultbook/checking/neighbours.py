"""Find the tests that passed before a fix and after it, which a patch must leave passing."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from faultbook.checking.accidents import without_accidents
from faultbook.checking.choosing import function_of
from faultbook.checking.harnesses.base import Harness, UngradableError
from faultbook.checking.harnesses.patch import Batch, PatchHarness
from faultbook.checking.harnesses.tests import TestHarness
from faultbook.checking.workbench import Workbench
from faultbook.evidence.calls import outcome_of_runs
from faultbook.evidence.model import Outcome
from faultbook.evidence.tests import TestLog, observe_each, passes_plainly
from faultbook.execution.runner import Runner
from faultbook.records import limits
from faultbook.repositories.definitions import definitions_in
from faultbook.repositories.history import with_files
from faultbook.repositories.neighbours import neighbouring_files
from faultbook.trees import Tree


def with_neighbours(bench: Workbench, own: Harness) -> Harness:
    """Give a harness that also runs those tests, if the case is from a repository and has any."""
    named = own.tests if isinstance(own, TestHarness) else ()
    if own.history is None or not (files := neighbouring_files(own.history, named)):
        return own
    shared: dict[str, Any] = {
        "versions": own.versions,
        "history": own.history,
        "environment": own.environment,
    }
    # A case's own `timeout` is for its own checks.
    tests = TestHarness(tests=(), helpers={}, timeout=None, **shared)
    runner, fixed = bench.runner_for(tests), own.versions["fixed"]
    checks = {seen.check for seen in own.run(runner, fixed).observations}
    names = [n for file in files for n in _tests_in(runner, tests, file) if n not in checks]
    starts = range(0, len(names), limits.CHECKS)
    batches = (_steadily_passing(runner, tests, names[n : n + limits.CHECKS]) for n in starts)
    if not (passing := tuple(filter(None, batches))):
        return own
    return PatchHarness(
        own=own,
        others=tests,
        batches=passing,
        checks=own.checks,
        timeout=own.timeout,
        **shared,
    )


def _tests_in(runner: Runner, harness: TestHarness, file: str) -> Iterator[str]:
    """List a file's tests. Of one with over 1,000 parameters, take an even sample."""
    fixed = harness.versions["fixed"]
    log = _listing(runner, harness, file)
    names = log.collected
    if log.fault and log.runs[0].limit:  # there are too many to list at once
        functions = (each for each in definitions_in(fixed.files[file]) if each.is_test)
        ids = dict.fromkeys("::".join([file, *each.place]) for each in functions)
        names = [name for each in ids for name in _listing(runner, harness, each).collected]
    for _, group in itertools.groupby(names, function_of):
        parameters = list(group)
        yield from parameters[:: -(-len(parameters) // limits.CHECKS)]


def _listing(runner: Runner, harness: TestHarness, node_id: str) -> TestLog:
    return harness.try_tests(runner, harness.versions["fixed"], [node_id], most=0)


def _steadily_passing(runner: Runner, harness: TestHarness, names: Sequence[str]) -> Batch:
    """Keep those that pass on fixed, on broken, and on fixed again without the others."""
    fixed = harness.versions["fixed"]
    names = _passing(runner, harness, fixed, names)
    before = set(_passing(runner, harness, harness.versions["broken"], names))
    # The fix's version of a file may not even load on broken, if it imports a new name.
    assert harness.history
    original = with_files(harness.history.original, harness.history.helpers)
    if original.digest != harness.versions["broken"].digest:
        before.update(_passing(runner, harness, original, [n for n in names if n not in before]))
    names = [name for name in names if name in before]
    while (fewer := _passing(runner, harness, fixed, names)) != names:
        names = fewer
    return tuple(names)


def _passing(runner: Runner, harness: TestHarness, tree: Tree, names: Sequence[str]) -> list[str]:
    """Run the tests. One that the sandbox stops is left out, but none may be lost to load."""

    def run() -> Outcome:
        log = harness.try_tests(runner, tree, names)
        observations = [
            dataclasses.replace(s, accidents=tuple(a for a in s.accidents if a.kind != "refusal"))
            for s in observe_each(log, names)
        ]
        return outcome_of_runs(log.runs, observations, None)

    if not names:
        return []
    if (outcome := without_accidents(runner, run, None)).is_accident:
        raise UngradableError(f"a test that a patch must not break {outcome.fault}")
    return [seen.check for seen in outcome.observations if passes_plainly(seen)]
