"""One record, from its entry to its result."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePath

import msgspec

from faultbook.base.errors import UngradableError
from faultbook.base.text import clip
from faultbook.checking.missed_helpers import missed_helpers
from faultbook.checking.runnable import Needs, RunnableCase
from faultbook.checking.secrets.masking import masked, secrets_for
from faultbook.checking.solutions.rubrics import Rubric, examine_submission, own_rubric, rubric_of
from faultbook.checking.surroundings import Surroundings, surroundings_of
from faultbook.checking.uncompiled import uncompiled
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.model import SOUND, Evidence, Outcome, Result, Status
from faultbook.evidence.verdicts import judge_case, stored_drift
from faultbook.execution.environments.installing import Installed
from faultbook.execution.projects.runner import ProjectRunner
from faultbook.execution.runner import Runner
from faultbook.harnesses.program.output import printed_drift
from faultbook.records.entries import Entry
from faultbook.records.hashes import hash_problems
from faultbook.records.loading import Loaded, Unreadable, load
from faultbook.records.model import Case, Kind, Record, Submission
from faultbook.records.problems import Problem
from faultbook.records.secrets import Secrets
from faultbook.records.withholding import withheld_files
from faultbook.repositories.checkout import Change
from faultbook.repositories.history import History, history_of
from faultbook.repositories.model import RepositoryError

WORKER_DIED = Problem("the worker process died while it checked this")
NO_SECRETS = Secrets()

# How a feature adds to a case's evidence.
Step = Callable[[Workbench, Case, RunnableCase, Evidence], Evidence]


@dataclass(frozen=True)
class Assignment:
    """An entry, with what only the main process knows: how it stands to other records."""

    entry: Entry
    rivals: tuple[str, ...] = ()  # where the other records with its id are
    case: "Assignment | None" = None  # that a submission answers
    is_private: bool = False


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What to find out about a record, beyond its status."""

    repeat: int = 1
    inputs: bool = False  # otherwise only where a failure needs explaining
    hashes: bool = True
    steps: tuple[Step, ...] = ()  # for a case that was run, before its secrets are masked


@dataclass(frozen=True)
class CheckedRecord:
    result: Result
    loaded: Loaded | None
    case: Case | None = None  # that a submission answers
    rubric: Rubric | None = None
    runnable: RunnableCase | None = None  # of it or its case, unless that could not be read
    installed: Installed | None = None  # what it ran with, if that is more than the `python` option
    surroundings: Surroundings | None = None
    origin: Change | None = None  # of the commit that brought its bug in, if one is to blame
    solution: bytes | None = None  # a submitted patch, as it is published beside its page
    secrets: Secrets = NO_SECRETS
    is_masked: bool = False  # whether its evidence held any

    @property
    def history(self) -> History | None:
        return self.runnable.history if self.runnable else None

    @property
    def known(self) -> dict[str, Outcome]:
        """Give what a submission's case's own code did."""
        return self.rubric.known if self.rubric else {}

    @property
    def packages(self) -> list[str]:
        """List the installed packages that its runs could need."""
        runs = [*self.result.evidence.runs.values(), *self.known.values()]
        imports = {name for run in runs for name in run.imports}
        return self.installed.packages_for(imports) if self.installed else []


def examine(bench: Workbench, assignment: Assignment, extras: Extras) -> CheckedRecord:
    checked = _examine(bench, assignment, extras)
    if (loaded := checked.loaded) is None:
        return checked
    checked = _with(checked, _doubted_if_incomplete(checked.result.evidence, loaded))
    return _without_secrets(bench, checked, loaded.record, checked.case or _case_of(assignment))


def result_of(bench: Workbench, assignment: Assignment, *, extras: Extras) -> Result:
    return examine(bench, assignment, extras).result


def _case_of(assignment: Assignment) -> Case | None:
    """Load the case of a submission that was not put to it."""
    loaded = assignment.case and load(assignment.case.entry)
    return loaded.record if isinstance(loaded, Loaded) and isinstance(loaded.record, Case) else None


def _doubted_if_incomplete(evidence: Evidence, loaded: Loaded) -> Evidence:
    """Let no file that was withheld from a download refute it."""
    if evidence.status in (*SOUND, "invalid") or not (names := withheld_files(loaded)):
        return evidence
    listed = clip(", ".join(f"`{name}`" for name in names), 300)
    problem = Problem(f"it was published without the secrets in {listed}, which it may need")
    return msgspec.structs.replace(evidence, status="error", problems=[problem, *evidence.problems])


def _without_secrets(
    bench: Workbench, checked: CheckedRecord, record: Record, answered: Case | None
) -> CheckedRecord:
    evidence, rubric = checked.result.evidence, checked.rubric
    case = record if isinstance(record, Case) else answered
    repo, history, trees = case.repo if case else None, None, []
    if case and repo:
        with contextlib.suppress(RepositoryError):  # also for a record that was not run
            history = checked.history or history_of(bench.checkout(repo), case)
            trees = history.all_trees
            trees += [checked.origin.before, checked.origin.after] if checked.origin else []
            trees += [bench.checkout(repo).snapshot.tree] if evidence.current else []
    records = [record, *filter(None, [answered])]
    secrets = secrets_for(records, trees, bench.secrets_on_disk(repo), history, checked.origin)
    checked = replace(
        checked, secrets=replace(secrets, are_known=bool(trees or (case and not repo)))
    )
    imports = any(outcome.imports for outcome in evidence.runs.values())
    # Any other can have read only its own code, which is published.
    if not (repo or imports or bench.options.paths or secrets.values or secrets.credentials):
        return checked
    if rubric:
        checked = replace(checked, rubric=replace(rubric, known=masked(rubric.known, secrets)))
    shown = masked(evidence, secrets)
    return _with(replace(checked, is_masked=shown != evidence), shown)


def _examine(bench: Workbench, assignment: Assignment, extras: Extras) -> CheckedRecord:
    entry, is_private = assignment.entry, assignment.is_private
    loaded = load(entry)
    if isinstance(loaded, Unreadable):
        evidence = Evidence(
            "invalid", [loaded.problem, *loaded.more_problems, *_duplicate_id(assignment)]
        )
        result = Result(loaded.id, loaded.kind, _path(entry), entry.line, evidence, is_private)
        return CheckedRecord(result, None)
    record = loaded.record
    kind: Kind = "case" if isinstance(record, Case) else "submission"
    unrun = CheckedRecord(
        Result(record.id, kind, _path(entry), entry.line, Evidence("invalid"), is_private), loaded
    )
    problems = _duplicate_id(assignment) + (
        hash_problems(record, loaded.raw) if extras.hashes else []
    )
    excuse = None
    if problems or record.withdrawn:
        excuse = Evidence("invalid" if problems else "withdrawn", problems)
    if isinstance(record, Case):
        return _check_case(bench, record, unrun, excuse, extras)
    if excuse:
        return _with(unrun, excuse)
    return _examine_submission(bench, record, assignment.case, unrun, extras)


def _check_case(
    bench: Workbench, case: Case, unrun: CheckedRecord, excuse: Evidence | None, extras: Extras
) -> CheckedRecord:
    """Run a case, unless it has an excuse. Its trees are found either way, for its page."""
    passed_over = unrun.loaded.passed_over if unrun.loaded else {}
    try:
        runnable = bench.runnable(case)
        unrun = replace(unrun, runnable=runnable)
        if excuse:
            return _with(unrun, excuse)
        runner = bench.runner_for(runnable.needs)
        evidence = examine_case(runner, case, runnable, extras)
        if runnable.history and not evidence.outcomes["fixed"].fault:
            caveats = _caveats(runner, runnable.history)
            evidence = msgspec.structs.replace(evidence, notices=caveats, caveats=caveats)
        if missed := missed_helpers(bench, case, evidence.outcomes, passed_over):
            evidence = msgspec.structs.replace(evidence, status="error", problems=missed)
        for step in extras.steps:
            evidence = step(bench, case, runnable, evidence)
        origin = evidence.timeline and evidence.timeline.origin
        if case.repo and origin and origin.parent and origin.kind == "regression":
            unrun = replace(
                unrun, origin=bench.checkout(case.repo).change_of(origin.commit, origin.parent)
            )
    except UNAVAILABLE as error:
        return _with(unrun, excuse or Evidence("error", [Problem(str(error))]))
    return _with(_as_run(bench, unrun, runnable, case), evidence)


def _as_run(
    bench: Workbench, checked: CheckedRecord, runnable: RunnableCase, case: Case
) -> CheckedRecord:
    """Add what a reader needs to make the same runs."""
    installed = None if runnable.needs == Needs() else bench.installed(runnable.needs)
    around = surroundings_of(bench.runner_for(runnable.needs), runnable.history, case.tests or ())
    return replace(checked, runnable=runnable, installed=installed, surroundings=around)


def _caveats(runner: Runner, history: History) -> list[str]:
    """Say where the runs were not quite the project's own."""
    notes = runner.installer.of_fix.notes if isinstance(runner, ProjectRunner) else ()
    notices = [f"as the fix is installed, {note}" for note in notes]
    return notices + list(filter(None, [uncompiled(runner, history)]))


def examine_case(runner: Runner, case: Case, runnable: RunnableCase, extras: Extras) -> Evidence:
    rounds = [runnable.run_versions(runner, seed) for seed in range(extras.repeat)]
    repeats = {role: [outcomes[role] for outcomes in rounds] for role in rounds[0]}
    evidence = judge_case(case, repeats, printed_drift if case.is_program else stored_drift)
    if not extras.inputs and evidence.status in SOUND:
        return evidence
    questions = runnable.questions(runner, evidence.outcomes)
    return msgspec.structs.replace(evidence, questions=questions)


def sound_case(assignment: Assignment) -> Case | str:
    """Load the case, or say why nothing can be graded against it."""
    loaded = load(assignment.entry)
    if isinstance(loaded, Unreadable):
        return f"is invalid: {loaded.problem.message}"
    if not isinstance(loaded.record, Case):
        return "is a submission, not a case"
    if problems := _duplicate_id(assignment) + hash_problems(loaded.record, loaded.raw):
        return f"is invalid: {problems[0].message}"
    return loaded.record


def lost_result(assignment: Assignment) -> Result:
    entry, evidence = assignment.entry, Evidence("error", [WORKER_DIED])
    return Result(None, "case", _path(entry), entry.line, evidence, assignment.is_private)


def _examine_submission(
    bench: Workbench,
    submission: Submission,
    theirs: Assignment | None,
    unrun: CheckedRecord,
    extras: Extras,
) -> CheckedRecord:
    def refuse(status: Status, message: str) -> CheckedRecord:
        return _with(unrun, Evidence(status, [Problem(message)]))

    if theirs is None:
        if not submission.stands_alone:
            return refuse("invalid", f"case: no case has the id `{submission.case}`")
        rubric = own_rubric(bench, submission)
    else:
        case = sound_case(theirs)
        if isinstance(case, str):
            return refuse("error", f"its case, `{submission.case}`, {case}")
        unrun = replace(unrun, case=case)
        if case.withdrawn:
            return _with(unrun, Evidence("withdrawn"))
        try:
            rubric = rubric_of(bench, case)
        except UngradableError as error:
            return refuse("error", str(error))
        unrun = _as_run(bench, unrun, rubric.runnable, case)
    evidence = examine_submission(bench, submission, rubric, extras.repeat)
    return _with(replace(unrun, rubric=rubric), evidence)


def _with(examined: CheckedRecord, evidence: Evidence) -> CheckedRecord:
    return replace(examined, result=msgspec.structs.replace(examined.result, evidence=evidence))


def _duplicate_id(assignment: Assignment) -> list[Problem]:
    if not assignment.rivals:
        return []
    message = "id: another record has the same id, ignoring case"
    return [Problem(message, see=", ".join(assignment.rivals))]


def _path(entry: Entry) -> str:
    return PurePath(entry.path).as_posix()
