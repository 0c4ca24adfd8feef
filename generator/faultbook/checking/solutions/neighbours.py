"""Find the tests that passed before a fix and after it, which a patch must leave passing."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from faultbook.base.errors import UngradableError
from faultbook.base.test_ids import TestId
from faultbook.base.trees import Tree
from faultbook.checking.accidents import AccidentError, log_without_accidents
from faultbook.checking.runnable import RunnableCase, pytest_harness
from faultbook.checking.subjects import FromRepository
from faultbook.checking.workbench import Workbench
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.log import TestLog, observe_each, passes_plainly
from faultbook.harnesses.tests.neighbours import (
    Batch,
    NeighboursHarness,
    neighbouring_files,
)
from faultbook.records import limits
from faultbook.repositories.entries import with_files
from faultbook.repositories.history import History


def with_neighbours(bench: Workbench, own: RunnableCase) -> RunnableCase:
    """Add a check of those tests, if the case is from a repository and has any."""
    subject, named = own.subject, own.harness(TestHarness)
    if not isinstance(subject, FromRepository):
        return own
    history, fixed = subject.history, subject.versions["fixed"]
    if not (files := neighbouring_files(history, named.tests if named else ())):
        return own
    tests = pytest_harness(subject, (), None)  # a case's own `timeout` is for its own checks
    runner = bench.runner_for(own.needs._replace(pytest=True))
    checks = {seen.check for seen in own.run(runner, fixed).observations}
    names = [n for file in files for n in _tests_in(runner, tests, fixed, file) if n not in checks]
    batches = (names[n : n + limits.CHECKS] for n in range(0, len(names), limits.CHECKS))
    passing = tuple(filter(None, (_steadily_passing(runner, tests, history, b) for b in batches)))
    neighbours = NeighboursHarness(tests=tests, batches=passing, timeout=None)
    return dataclasses.replace(own, harnesses=(*own.harnesses, neighbours)) if passing else own


def _tests_in(runner: Runner, harness: TestHarness, fixed: Tree, file: str) -> Iterator[str]:
    """List a file's tests. Of one with over 1,000 parameters, take an even sample."""

    def listing(test: TestId) -> TestLog:
        return harness.try_tests(runner, fixed, [str(test)], most=0)

    names = (log := listing(TestId(file))).collected
    if log.fault and log.runs[0].limit:  # there are too many to list at once
        functions = (each for each in definitions_in(fixed.files[file]) if each.is_test)
        ids = dict.fromkeys(TestId(file, each.place) for each in functions)
        names = [name for each in ids for name in listing(each).collected]
    for _, group in itertools.groupby(names, lambda name: TestId.parse(name).function):
        parameters = list(group)
        yield from parameters[:: -(-len(parameters) // limits.CHECKS)]


def _steadily_passing(
    runner: Runner, harness: TestHarness, history: History, names: Sequence[str]
) -> Batch:
    """Keep those that pass on fixed, on broken, and on fixed again without the others."""
    fixed, broken = history.trees["fixed"], history.trees["broken"]
    names = _passing(runner, harness, fixed, names)
    before = set(_passing(runner, harness, broken, names))
    # The fix's version of a file may not even load on broken, if it imports a new name.
    original = with_files(history.original, history.helpers)
    if original.digest != broken.digest:
        before.update(_passing(runner, harness, original, [n for n in names if n not in before]))
    names = [name for name in names if name in before]
    while (fewer := _passing(runner, harness, fixed, names)) != names:
        names = fewer
    return tuple(names)


def _passing(runner: Runner, harness: TestHarness, tree: Tree, names: Sequence[str]) -> list[str]:
    """Run the tests. One that the sandbox stops is left out, but none may be lost to load."""
    if not names:
        return []
    try:
        log = log_without_accidents(runner, lambda: harness.try_tests(runner, tree, names))
    except AccidentError as error:
        raise UngradableError(f"a test that a patch must not break {error}") from error
    return [seen.check for seen in observe_each(log, names) if passes_plainly(seen)]
