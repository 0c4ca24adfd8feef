"""What every harness can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypedDict

from msgspec.structs import replace

from faultbook.base.trees import Tree
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Question, unobserved
from faultbook.execution.runner import Runner
from faultbook.records.model import Role


class Imports(TypedDict):
    """Where a tree's code is imported from, and which names only a tree may supply."""

    folders: list[str]
    names: list[str]


def from_the_top(_: Tree) -> Imports:
    return {"folders": ["."], "names": []}


@dataclass(frozen=True, kw_only=True)
class Harness(ABC):
    """A way to check a tree. It is a plain value, so it can be sent to a worker.

    `fixed` is what this harness saw of the fixed version, once that has been run.
    """

    timeout: float | None
    imports_of: Callable[[Tree], Imports] = from_the_top

    needs_pytest: ClassVar[bool] = False

    @abstractmethod
    def run(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None) -> Outcome:
        """Put a tree to every check, and take whatever comes of that."""

    def run_to_first_failure(self, runner: Runner, tree: Tree, fixed: Outcome) -> Outcome:
        """Do as `run`, but leave out the checks after one that fails, if that saves time."""
        return self.run(runner, tree, 0, fixed)

    def run_each(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome) -> Outcome:
        """Do as `run`, but give every check an observation, even one that shows nothing."""
        outcome = self.run(runner, tree, hash_seed, fixed)
        if not (fault := outcome.fault):
            return outcome
        observations = [unobserved(c, fault, outcome.accidents) for c in fixed.observations]
        return replace(outcome, observations=observations, fault=None)

    def questions(
        self, runner: Runner, versions: Mapping[Role, Tree], outcomes: Mapping[str, Outcome]
    ) -> list[Question | None]:
        """Find each check's input, where it can be known."""
        return []
