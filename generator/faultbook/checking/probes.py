"""Asking one tree about one case: the bug is there, it is not, or there is no evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from faultbook.checking.accidents import each_without_accidents
from faultbook.checking.runnable import RunnableCase
from faultbook.evidence.model import Outcome
from faultbook.evidence.presence import Sighting, judge_tree
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.optional_imports import past_failed_imports
from faultbook.repositories.entries import GitTree


@dataclass(frozen=True)
class Probe:
    """A case from a repository, with the outcomes of versions that `shows_a_bug` accepts."""

    runner: Runner
    runnable: RunnableCase
    outcomes: Mapping[str, Outcome]

    def ask(self, tree: GitTree, label: str, hash_seed: int = 0) -> Sighting:
        """Put any tree of the repository to the case's checks. `label` names it in findings."""
        assert self.runnable.history
        tree = self.runnable.history.ready_to_run(tree)
        outcome = self._observe(tree, hash_seed)
        if lenient_tree := past_failed_imports(tree, outcome):
            lenient, seen = self._observe(lenient_tree, hash_seed), list(outcome.observations)
            # Those are no longer quite the case's own tests, so only the very same failure counts.
            for number in judge_tree(self.outcomes, lenient, label).returned:
                seen[number - 1] = lenient.observations[number - 1]
            outcome = replace(outcome, observations=seen, cached=outcome.cached and lenient.cached)
        return judge_tree(self.outcomes, outcome, label)

    def _observe(self, tree: GitTree, hash_seed: int) -> Outcome:
        fixed = self.outcomes["fixed"]
        return each_without_accidents(
            self.runner, lambda: self.runnable.run_each(self.runner, tree, hash_seed, fixed), fixed
        )
