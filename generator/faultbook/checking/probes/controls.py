"""The runs by which a probe judges what it saw: of other tests, and of the case's own versions."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from faultbook.base import values
from faultbook.base.syntax import lines_of
from faultbook.checking.accidents import each_without_accidents
from faultbook.checking.runnable import RunnableCase, pytest_harness
from faultbook.evidence.likeness import kind_of, says_the_same
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, Observation
from faultbook.evidence.presence import failures_to_watch
from faultbook.evidence.runs import outcome_of_runs
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.editions import statement_at
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.log import observe_each
from faultbook.harnesses.tests.missing_names import lacks_a_name
from faultbook.records.model import Role
from faultbook.repositories.entries import GitTree
from faultbook.repositories.history import History

_RERUNS = 2  # a value with few choices may come out the same once


@dataclass
class Controls:
    runner: Runner
    runnable: RunnableCase
    history: History
    outcomes: Mapping[str, Outcome]
    hash_seed: int
    # Names the tree's own run. Reruns are made and cached beside it, so they share its date.
    take: str = ""

    def __post_init__(self) -> None:
        self.failures = failures_to_watch(self.outcomes)
        self.are_cached = True  # whether all runs so far came from the cache
        self.imports: frozenset[str] = frozenset()
        self.is_spoilt = False  # whether an accident that may pass left one without a result
        self.rerun = functools.cache(self._rerun)
        self._source = functools.cache(
            lambda path: self.history.trees["fixed"].files.get(path, b"")
        )
        self._answers: dict[object, dict[str, Observation]] = {}

    @functools.cached_property
    def only_lack_names(self) -> bool:
        """Tell whether no check shows more of the bug than that a name is missing."""
        return all(self.lacks_a_name(s) for each in self.failures.values() for s in each.values())

    def observe(self, tree: GitTree) -> Outcome:
        """Put a tree to all the case's checks."""
        return self._observe(self.runnable, tree, self.outcomes["fixed"])

    def observe_tests(
        self,
        tree: GitTree,
        tests: Sequence[str],
        *,
        under: Role | None = None,
        is_own: bool = False,
    ) -> dict[str, Observation]:
        """Run some tests of a tree, on its own code or `under` a version's.

        Only if the configuration `is_own` does the tree's take the place of the fix's.
        """
        if (key := (tree.digest, *tests, under, is_own)) in self._answers:
            return self._answers[key]
        harness = self._harness(tree if is_own else None, tests)
        if under:
            tree = self.history.with_tests_of(tree, under)
        known = {seen.check: seen for seen in self.outcomes["fixed"].observations}
        blank = replace(next(seen for seen in known.values() if seen.test), accidents=())
        checks = [known.get(name) or replace(blank, check=name) for name in tests]
        fixed = structs.replace(self.outcomes["fixed"], observations=checks, shares=())
        outcome = self._observe(replace(self.runnable, harnesses=(harness,)), tree, fixed)
        return self._answers.setdefault(key, {seen.check: seen for seen in outcome.observations})

    def observe_all(self, tree: GitTree, test: str) -> dict[str, Observation]:
        """Run whichever parameters a test has in a tree, under its own configuration."""
        harness = self._harness(tree, [test])

        def run() -> Outcome:
            log = harness.try_tests(self.runner, tree, [test], self.hash_seed)
            return outcome_of_runs(log.runs, observe_each(log, log.collected), None)

        no_control = structs.replace(self.outcomes["fixed"], observations=[])
        outcome = each_without_accidents(self.runner, run, no_control)
        self._note(outcome)
        return {seen.check: seen for seen in outcome.observations}

    def role_failing_like(
        self, index: int, now: Observation, *, anywhere: bool = False
    ) -> str | None:
        """Name the version that fails a check as this did: the one rule for "fails as broken does".

        The failure may be `anywhere` in a test that is another edition of the check.
        """
        for role, before in self.failures[index].items():
            if now.passed or not (now.is_evidence and before.is_evidence):
                continue
            if kind_of(before) != kind_of(now) or not (
                anywhere or self._is_same_place(before, now)
            ):
                continue
            if says_the_same(before, now):
                return role
            again = (self.rerun(role, number).observations[index] for number in range(_RERUNS))
            reruns = [
                s for s in again if s.is_evidence and not s.passed and kind_of(s) == kind_of(now)
            ]
            if says_the_same(before, now, reruns):
                return role
        return None

    def lacks_a_name(self, seen: Observation) -> bool:
        if not seen.test or values.tag_of(seen.actual) != RAISED:
            return False
        source, is_test_file = self._source(seen.test.path), self.history.repository.is_test_file
        return lacks_a_name(seen.actual["value"], seen.stderr, source, is_test_file)

    def _harness(self, configured_by: GitTree | None, tests: Sequence[str]) -> TestHarness:
        harness = self.runnable.harness(TestHarness)
        assert harness
        if configured_by is None:
            return harness
        own = pytest_harness(self.runnable.subject, tests, harness.timeout, configured_by)
        # The fix's tests may have marks that only its own conftest registered.
        return replace(own, arguments=(*own.arguments, "-W", "ignore:Unknown pytest.mark"))

    def _rerun(self, role: Role, number: int) -> Outcome:
        with self.runner.retaking(f"{self.take} {number}"):
            return self.observe(self.history.trees[role])

    def _observe(self, runnable: RunnableCase, tree: GitTree, fixed: Outcome) -> Outcome:
        run = functools.partial(runnable.run_each, self.runner, tree, self.hash_seed, fixed)
        outcome = each_without_accidents(self.runner, run, fixed)
        self._note(outcome)
        return outcome

    def _note(self, outcome: Outcome) -> None:
        self.are_cached &= outcome.cached
        self.imports |= outcome.imports
        self.is_spoilt |= outcome.is_accident and any(
            a.kind != "refusal" for a in outcome.accidents
        )

    def _is_same_place(self, before: Observation, now: Observation) -> bool:
        """Compare statements, since Pythons differ in which of their lines they blame."""
        if not (before.test and now.test) or before.test.failed_at == now.test.failed_at:
            return True
        if before.test.path in self.history.inline:  # its lines move with the code around it
            return True
        fixed = self.history.trees["fixed"]
        old, new = (statement_at(each.failed_at, fixed) for each in (before.test, now.test))
        if old is None or new is None:
            return False
        inner, outer = sorted(map(lines_of, (old, new)), key=len)
        return inner.stop == outer.stop
