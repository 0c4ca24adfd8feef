"""A case as it is run: a subject, and a list of harnesses."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from msgspec import structs

from faultbook.base.test_ids import TestId
from faultbook.base.trees import Tree
from faultbook.checking.accidents import without_accidents
from faultbook.checking.subjects import FromRepository, OwnSources, Subject
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Question
from faultbook.evidence.story import same_checks
from faultbook.execution.projects.installing import Fix
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.harnesses.harness import Harness
from faultbook.harnesses.program.harness import ProgramHarness
from faultbook.harnesses.tests.harness import TestHarness, arguments_for
from faultbook.records.model import Case, helpers_of
from faultbook.repositories.entries import GitTree, changed_paths
from faultbook.repositories.history import History
from faultbook.repositories.inline_tests import doctest_flags
from faultbook.repositories.pytest_config import config_for

H = TypeVar("H", bound=Harness)


class Needs(NamedTuple):
    """What a case asks of the Python that runs it."""

    environment: str | None = None  # a name under the `environments` option
    pytest: bool = False
    fix: Fix | None = None  # if its repository is to be installed


@dataclass(frozen=True)
class RunnableCase:
    subject: Subject
    harnesses: tuple[Harness, ...]
    environment: str | None = None

    @functools.cached_property
    def needs(self) -> Needs:
        fix = None
        if (history := self.history) and history.repository.install:
            change = history.changes["fixed"]
            changed = tuple(changed_paths(change.before, change.after))
            fix = Fix(history.repository.name, history.last_commit.id, changed)
        return Needs(self.environment, any(each.needs_pytest for each in self.harnesses), fix)

    @property
    def history(self) -> History | None:
        return self.subject.history if isinstance(self.subject, FromRepository) else None

    def harness(self, kind: type[H]) -> H | None:
        return next((each for each in self.harnesses if isinstance(each, kind)), None)

    def run_versions(self, runner: Runner, hash_seed: int = 0) -> dict[str, Outcome]:
        """Run the case's own versions. Fixed goes first, since the others are judged by it."""
        versions = self.subject.versions
        fixed = self.run(runner, versions["fixed"], hash_seed)
        outcomes: dict[str, Outcome] = dict.fromkeys(versions, fixed)
        for role, tree in versions.items():
            if role != "fixed":
                outcomes[role] = self.run(runner, tree, hash_seed, fixed, should_fail=True)
        return outcomes

    def run(
        self,
        runner: Runner,
        tree: Tree,
        hash_seed: int = 0,
        fixed: Outcome | None = None,
        *,
        should_fail: bool = False,
    ) -> Outcome:
        """Put a tree to every check. `fixed` is the fixed version's outcome, once it has one."""
        run = functools.partial(self.run_once, runner, tree, hash_seed, fixed)
        return without_accidents(runner, run, fixed, should_fail=should_fail)

    def run_once(
        self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None
    ) -> Outcome:
        """Do as `run`, and take whatever comes of that."""
        pairs = self._with_shares(fixed) if fixed else ((each, None) for each in self.harnesses)
        parts = (each.run(runner, tree, hash_seed, share) for each, share in pairs)
        # A fault hides every check. Only of fixed does a page still show the rest.
        return _joined(parts, until=lambda so_far: bool(fixed and so_far.fault))

    def run_each(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome) -> Outcome:
        """Do as `run_once`, but give every check an observation, even one that shows nothing."""
        pairs = self._with_shares(fixed)
        return _joined(each.run_each(runner, tree, hash_seed, share) for each, share in pairs)

    def passes_like(self, runner: Runner, tree: Tree, fixed: Outcome) -> bool | None:
        """Tell whether a tree passes the fixed version's checks. None if an accident hides that."""
        outcome = self.run_like(runner, tree, fixed)
        return None if outcome.is_accident else outcome.passed and same_checks(outcome, fixed)

    def run_like(self, runner: Runner, tree: Tree, fixed: Outcome) -> Outcome:
        """Put a tree to the fixed version's checks, until one fails."""

        def run() -> Outcome:
            pairs = self._with_shares(fixed)
            parts = (each.run_to_first_failure(runner, tree, share) for each, share in pairs)
            return _joined(parts, until=lambda so_far: not so_far.passed)

        return without_accidents(runner, run, fixed)

    def questions(self, runner: Runner, outcomes: Mapping[str, Outcome]) -> list[Question | None]:
        """Find each check's input. The checks that have one come first."""
        versions = self.subject.versions
        return [q for each in self.harnesses for q in each.questions(runner, versions, outcomes)]

    def _with_shares(self, fixed: Outcome) -> Iterator[tuple[Harness, Outcome]]:
        """Pair each harness with its own part of the fixed version's outcome."""
        sizes = itertools.chain(fixed.shares, itertools.repeat(None))
        seen = iter(fixed.observations)
        for each, size in zip(self.harnesses, sizes, strict=False):
            yield each, structs.replace(fixed, observations=list(itertools.islice(seen, size)))


def runnable_of(case: Case, history: History | None = None) -> RunnableCase:
    """Pick a case's subject and harnesses. One from a repository has its trees in `history`."""
    subject: Subject
    if history:
        subject = FromRepository(history)
        environment = case.environment or history.repository.environment
    else:
        subject = OwnSources(case.sources, helpers_of(case), is_imported=bool(case.tests))
        environment = case.environment
    harnesses: list[Harness] = []
    if case.is_program:
        harnesses.append(ProgramHarness(entry=case.entry, timeout=case.timeout))
    if case.calls:  # first, so that they keep their numbers as tests come and go
        harnesses.append(replace(CallHarness.of(case, case.calls), imports_of=subject.imports_of))
    if case.tests:
        harnesses.append(pytest_harness(subject, case.tests, case.timeout))
    return RunnableCase(subject, tuple(harnesses), environment)


def pytest_harness(
    subject: Subject, tests: Sequence[str], timeout: float | None, source: Tree | None = None
) -> TestHarness:
    """`source` is the tree whose tests these are, if that is not the fixed version."""
    fixed = source or subject.versions["fixed"]
    repository = subject.history.repository if isinstance(subject, FromRepository) else None
    is_installed = bool(repository and repository.install)
    config = config_for(fixed, (TestId.parse(test).file for test in tests or [""]))
    flags = () if is_installed else arguments_for(fixed, config)
    flags += doctest_flags(tests, fixed) if isinstance(fixed, GitTree) else ()
    return TestHarness(
        tests=(*tests,),
        arguments=(*flags, *(repository.pytest_args if repository else ())),
        fixed=fixed,
        as_the_project=is_installed,
        timeout=timeout,
        imports_of=subject.imports_of,
    )


def _joined(
    parts: Iterator[Outcome], until: Callable[[Outcome], bool] = lambda _: False
) -> Outcome:
    joined = next(parts)
    while not until(joined) and (part := next(parts, None)):
        joined = joined.followed_by(part)
    return joined
