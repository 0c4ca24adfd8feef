"""Putting other people's solutions to a case's checks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from faultbook import values
from faultbook.checking.borrowing import unless_borrowed
from faultbook.checking.harnesses.base import Harness, UngradableError
from faultbook.checking.neighbours import with_neighbours
from faultbook.checking.solution_files import read_solution, size_limit
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.answers import patch_in
from faultbook.evidence.model import Evidence, Grade, Outcome, Question, Result, Status
from faultbook.evidence.observations import behaviour_of
from faultbook.evidence.solutions import definitions_of, parse, without_own_harness
from faultbook.evidence.verdicts import failures, judge_submission
from faultbook.execution.runner import Runner
from faultbook.records import limits
from faultbook.records.decoding import EncodingError
from faultbook.records.model import Case, Check, SavedCheck, Submission
from faultbook.records.problems import Problem, RecordError
from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.model import PatchError
from faultbook.trees import Tree


@dataclass(frozen=True)
class Rubric:
    """What solutions are put to, and what the case's own versions do when they are put to it."""

    harness: Harness
    known: dict[str, Outcome]
    questions: list[Question | None]
    entry: str

    @property
    def check_names(self) -> list[str]:
        return [seen.check for seen in self.known["fixed"].observations]

    @cached_property
    def defined_names(self) -> list[str]:
        return list(definitions_of(parse(self.harness.versions["fixed"].source)))

    @property
    def takes_patches(self) -> bool:
        return self.harness.history is not None

    @property
    def is_portable(self) -> bool:
        """Tell whether its checks can be saved with a solution, and run without the case."""
        if self.takes_patches or self.harness.uses_pytest or self.harness.environment:
            return False
        return not any(
            is_secret_file(p) for tree in self.harness.versions.values() for p in tree.files
        )

    def tree_of(self, bench: Workbench, source: str) -> Tree:
        """Make a solution's tree. Raises `RepositoryError`, or `PatchError` if it is to blame."""
        if (history := self.harness.history) is None:
            return self.harness.tree_of(without_own_harness(source, self.entry))
        if not (patch := patch_in(source)):
            raise PatchError("the answer holds no patch, which a case from a repository needs")
        checkout = bench.checkout(history.repository.name)
        return history.ready_to_run(checkout.answered(history.original, patch))

    def run(self, bench: Workbench, tree: Tree, hash_seed: int = 0) -> Outcome:
        runner = bench.runner_for(self.harness)
        outcome = self.harness.run(runner, tree, hash_seed, self.known.get("fixed"))
        if self.takes_patches or not self.known or not outcome.passed:
            return outcome
        return unless_borrowed(runner, self.harness, self.known, self.entry, tree, outcome)

    def portable_checks(self, outcome: Outcome) -> list[Check]:
        """Give the checks in a form that reaches the same verdicts without the case's code."""
        fixed = self.known["fixed"].observations
        wrong = {index for index, seen in enumerate(outcome.observations) if seen.wrong_kind}
        return [
            SavedCheck(**msgspec.structs.asdict(check), fixed_result=fixed[index].actual)
            if index in wrong
            else check
            for index, check in enumerate(self.harness.checks)
        ]


def rubric_of(bench: Workbench, case: Case) -> Rubric:
    try:
        if case.withdrawn:
            raise UngradableError("it is withdrawn")
        own = bench.harness_for(case)
        runner = bench.runner_for(own)
        harness = with_neighbours(bench, own.for_grading(runner))
        runner = bench.runner_for(harness)
        known = harness.run_versions(runner)
        if found := failures(known["fixed"]):
            alone = f"called on its own, its fixed `{case.entry}`"
            raise UngradableError(f"{alone if own.runs_alone else 'its fixed code'} {found[0]}")
    except (UngradableError, *UNAVAILABLE) as reason:
        raise UngradableError(f"the case {case.id} cannot be graded: {reason}") from reason
    return Rubric(harness, known, harness.questions(runner, known), case.entry)


def rubric_for_strangers(bench: Workbench, case: Case) -> Rubric:
    """Make the rubric for `grade`. A case's environment may have a Python that cannot isolate."""
    rubric = rubric_of(bench, case)
    require_isolation(bench, bench.runner_for(rubric.harness))
    return rubric


def require_isolation(bench: Workbench, runner: Runner) -> None:
    if bench.options.sandbox != "off" and runner.environment.missing:
        raise UngradableError(
            "other people's code is graded only in full isolation, and this machine lacks "
            f"{'; and '.join(runner.environment.missing)}. "
            "If you trust the code, give the plugin `sandbox: off` in mkdocs.yml"
        )


def grade_file(bench: Workbench, rubric: Rubric, path: str) -> tuple[Result, str | None]:
    """Grade a file. Gives its result, and its source if that could be read."""
    try:
        source = read_solution(path, bench.options.encoding, is_patch=rubric.takes_patches)
    except RecordError as error:
        is_unread = isinstance(error, EncodingError)
        return graded(path, Evidence("invalid" if is_unread else "failed", [error.problem])), None
    return graded(path, grade_source(bench, rubric, source)), source


def grade_source(bench: Workbench, rubric: Rubric, source: str) -> Evidence:
    if fault := _unfit_for_a_file(source, is_patch=rubric.takes_patches):
        return Evidence("failed", [Problem(fault)])
    try:
        outcome = rubric.run(bench, rubric.tree_of(bench, source))
    except UNAVAILABLE as error:
        is_wrong = isinstance(error, PatchError)
        return Evidence("failed" if is_wrong else "error", [Problem(str(error))])
    problems = [Problem(failure) for failure in failures(outcome)]
    status: Grade | Status = "passed" if outcome.passed else "failed"
    status = "error" if outcome.is_accident else status
    return _compared(Evidence(status, problems, {"submission": outcome}, rubric.questions), rubric)


def graded(path: str, evidence: Evidence) -> Result:
    return Result(Path(path).stem, "submission", Path(path).as_posix(), None, evidence)


def examine_submission(
    bench: Workbench, submission: Submission, rubric: Rubric, repeat: int = 1
) -> Evidence:
    try:
        tree = rubric.tree_of(bench, submission.source)
    except UNAVAILABLE as error:
        return Evidence("error", [Problem(str(error))])
    repeats = [rubric.run(bench, tree, seed) for seed in range(repeat)]
    evidence = judge_submission(submission, repeats)
    return _compared(msgspec.structs.replace(evidence, questions=rubric.questions), rubric)


def _unfit_for_a_file(source: str, *, is_patch: bool) -> str | None:
    if len(source) > (limit := size_limit(is_patch=is_patch)):
        return f"exceeds the limit of {limit // limits.MIB} MiB"
    try:
        source.encode(errors="surrogateescape" if is_patch else "strict")
    except UnicodeError:
        return "holds a lone surrogate, which no file can"
    return None


def _compared(evidence: Evidence, rubric: Rubric) -> Evidence:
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
