"""Checking someone's patch: by a case's own checks, and by the tests that it must not break."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from faultbook import values
from faultbook.checking.harnesses.base import Harness
from faultbook.checking.harnesses.tests import TestHarness
from faultbook.evidence.calls import outcome_of_runs
from faultbook.evidence.model import STOPPED, Observation, Outcome, Question
from faultbook.evidence.observations import NEIGHBOURS
from faultbook.evidence.tests import TestLog, observe_each
from faultbook.execution.runner import Runner
from faultbook.trees import Tree

Batch = tuple[str, ...]  # the node ids of one session

_TRIES = 3  # a project's flaky test is not the patch's fault


@dataclass(frozen=True, kw_only=True)
class PatchHarness(Harness):
    own: Harness
    others: TestHarness
    batches: tuple[Batch, ...]

    uses_pytest = True

    def run_once(
        self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None
    ) -> Outcome:
        own_fixed = fixed and replace(fixed, observations=fixed.observations[:-1])
        outcome = self.own.run_once(runner, tree, hash_seed, own_fixed)
        return outcome if outcome.fault else outcome.followed_by(self._run_others(runner, tree))

    def questions(self, runner: Runner, outcomes: Mapping[str, Outcome]) -> list[Question | None]:
        return self.own.questions(runner, outcomes)

    def tree_of(self, source: str, name: str = "solution") -> Tree:
        return self.own.tree_of(source, name)

    def _run_others(self, runner: Runner, tree: Tree) -> Outcome:
        logs, seen = [], []
        for batch in self.batches:
            log, observations = self._run_batch(runner, tree, batch)
            logs.append(log)
            seen += observations
            if not all(each.passed for each in observations):
                break
        outcome = outcome_of_runs([run for log in logs for run in log.runs], [_as_one(seen)], None)
        return replace(outcome, stdout="", stderr="")

    def _run_batch(
        self, runner: Runner, tree: Tree, batch: Batch
    ) -> tuple[TestLog, list[Observation]]:
        for attempt in range(_TRIES):
            log = self.others.try_to_first_failure(runner, tree, batch, attempt)
            # Those that ended come first, as the others may only not have been reached.
            observations = observe_each(log, sorted(batch, key=lambda n: n not in log.endings))
            if all(each.passed for each in observations):
                break
        return log, observations


def _as_one(observations: list[Observation]) -> Observation:
    """Let the first failure stand for all. If there is none, keep the refusals that they met."""
    if (failure := next((seen for seen in observations if not seen.passed), None)) is None:
        accidents = sorted((a for s in observations for a in s.accidents), key=lambda a: a.times)
        return dataclasses.replace(observations[0], check=NEIGHBOURS, accidents=tuple(accidents))
    what = failure.actual["value"]
    actual = values.tagged(
        STOPPED, f"breaks `{failure.check}`: {what}" if failure.is_evidence else what
    )
    return dataclasses.replace(failure, check=NEIGHBOURS, actual=actual, is_evidence=True)
