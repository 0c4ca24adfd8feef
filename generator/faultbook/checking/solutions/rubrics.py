"""Putting other people's solutions to a case's checks."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from faultbook.base import values
from faultbook.base.errors import UngradableError
from faultbook.base.syntax import definitions_of, parse
from faultbook.base.trees import Tree
from faultbook.checking.runnable import Needs, RunnableCase
from faultbook.checking.solutions.borrowing import unless_borrowed
from faultbook.checking.solutions.neighbours import with_neighbours
from faultbook.checking.subjects import OwnSources
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.model import Evidence, Outcome
from faultbook.evidence.observations import Question, behaviour_of
from faultbook.evidence.verdicts import failures, judge_submission
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.harnesses.program.harness import ProgramHarness
from faultbook.harnesses.program.solutions import without_harness
from faultbook.records.model import Case, Check, SavedCheck, Submission, helpers_of
from faultbook.records.problems import Problem
from faultbook.records.secret_files import is_secret_file


@dataclass(frozen=True)
class Rubric:
    """What solutions are put to, and what the case's own versions do when they are put to it."""

    runnable: RunnableCase
    known: dict[str, Outcome]
    questions: list[Question | None]
    entry: str

    @property
    def check_names(self) -> list[str]:
        return [seen.check for seen in self.known["fixed"].observations]

    @cached_property
    def defined_names(self) -> list[str]:
        return list(definitions_of(parse(self.runnable.subject.versions["fixed"].source)))

    @property
    def takes_patches(self) -> bool:
        return self.runnable.history is not None

    @property
    def is_portable(self) -> bool:
        """Tell whether its checks can be saved with a solution, and run without the case."""
        subject = self.runnable.subject
        if not isinstance(subject, OwnSources) or self.runnable.needs != Needs():
            return False
        return not any(map(is_secret_file, subject.helpers))

    def tree_of(self, bench: Workbench, source: str) -> Tree:
        """Make a solution's tree. Raises `RepositoryError`, or `PatchError` if it is to blame."""
        return self.runnable.subject.solution(source, self.entry, bench.checkout)

    def run(self, bench: Workbench, tree: Tree, hash_seed: int = 0) -> Outcome:
        runner = bench.runner_for(self.runnable.needs)
        outcome = self.runnable.run(runner, tree, hash_seed, self.known.get("fixed"))
        if self.takes_patches or not self.known or not outcome.passed:
            return outcome
        return unless_borrowed(runner, self.runnable, self.known, self.entry, tree, outcome)

    def portable_checks(self, outcome: Outcome) -> list[Check]:
        """Give the checks in a form that reaches the same verdicts without the case's code."""
        fixed, calls = self.known["fixed"].observations, self.runnable.harness(CallHarness)
        assert calls
        wrong = {index for index, seen in enumerate(outcome.observations) if seen.wrong_kind}
        return [
            SavedCheck(**msgspec.structs.asdict(check), fixed_result=fixed[index].actual)
            if index in wrong
            else check
            for index, check in enumerate(calls.checks)
        ]


def rubric_of(bench: Workbench, case: Case) -> Rubric:
    try:
        if case.withdrawn:
            raise UngradableError("it is withdrawn")
        own = bench.runnable(case)
        runnable = with_neighbours(bench, for_solutions(bench.runner_for(own.needs), case, own))
        runner = bench.runner_for(runnable.needs)
        known = runnable.run_versions(runner)
        if found := failures(known["fixed"]):
            alone = f"called on its own, its fixed `{case.entry}`"
            raise UngradableError(f"{alone if case.is_program else 'its fixed code'} {found[0]}")
    except (UngradableError, *UNAVAILABLE) as reason:
        raise UngradableError(f"the case {case.id} cannot be graded: {reason}") from reason
    return Rubric(runnable, known, runnable.questions(runner, known), case.entry)


def own_rubric(bench: Workbench, submission: Submission) -> Rubric:
    """Make the rubric of a submission that carries its checks, and has no case."""
    calls = CallHarness.of(submission, submission.checks)
    runnable = RunnableCase(OwnSources({}, helpers_of(submission)), (calls,))
    return Rubric(runnable, {}, runnable.questions(bench.runner, {}), submission.entry)


def for_solutions(runner: Runner, case: Case, own: RunnableCase) -> RunnableCase:
    """Fit a case's checks to other people's code. A whole program's become calls."""
    if program := own.harness(ProgramHarness):
        tree = own.subject.versions["fixed"]
        if not (fixed := own.run(runner, tree)).passed:
            raise UngradableError(f"its fixed program {failures(fixed)[0]}")
        calls = CallHarness.of(case, program.as_checks(runner, tree, fixed))
        parts = {role: without_harness(text, case.entry) for role, text in case.sources.items()}
        if not parts["fixed"]:
            raise UngradableError(f"`{case.entry}` cannot be taken out of its fixed program")
        subject = OwnSources({role: text for role, text in parts.items() if text}, {})
        own = replace(own, subject=subject, harnesses=(calls,))
    harnesses = (h.sharing_process() if isinstance(h, CallHarness) else h for h in own.harnesses)
    return replace(own, harnesses=tuple(harnesses))


def examine_submission(
    bench: Workbench, submission: Submission, rubric: Rubric, repeat: int = 1
) -> Evidence:
    try:
        tree = rubric.tree_of(bench, submission.source)
    except UNAVAILABLE as error:
        return Evidence("error", [Problem(str(error))])
    repeats = [rubric.run(bench, tree, seed) for seed in range(repeat)]
    evidence = judge_submission(submission, repeats)
    return with_likeness(msgspec.structs.replace(evidence, questions=rubric.questions), rubric)


def with_likeness(evidence: Evidence, rubric: Rubric) -> Evidence:
    """Note which of the case's own versions a wrong solution cannot be told from."""
    ours = evidence.outcomes["submission"]
    # Of an object that is not data only the type is known, so two of them may differ unseen.
    behaviour = behaviour_of(ours.observations)
    if ours.passed or ours.fault or values.opaque_type(behaviour):
        return evidence
    twins = [
        role
        for role, theirs in rubric.known.items()
        if role != "fixed" and values.equal(behaviour, behaviour_of(theirs.observations))
    ]
    return msgspec.structs.replace(evidence, behaves_like=twins)
