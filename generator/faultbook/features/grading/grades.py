"""Grading solutions that are no records: files, and source text."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from faultbook.base.errors import FaultbookError, UngradableError
from faultbook.checking.examining import WORKER_DIED, sound_case
from faultbook.checking.session import Session
from faultbook.checking.solutions.rubrics import Rubric, rubric_of, with_likeness
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.model import Evidence, Grade, Result, Status
from faultbook.evidence.verdicts import failures
from faultbook.execution.runner import Runner
from faultbook.features.grading.files import read_assignment, read_solution, size_limit
from faultbook.records import limits
from faultbook.records.decoding import EncodingError
from faultbook.records.model import Case
from faultbook.records.problems import Problem, RecordError
from faultbook.records.validation import require_utf8
from faultbook.repositories.model import PatchError


def rubric_for(session: Session, target: str) -> tuple[Case, Rubric]:
    require_isolation(session.bench, session.runner)
    catalog, listings = session.select([target])
    if len({listing.heading.key for listing in listings}) > 1:
        raise FaultbookError(f"{target}: holds {len(listings):,} records; name one case by its id")
    case = sound_case(next(session.assign(catalog, listings[:1])))
    if isinstance(case, str) and listings[0].source.format == "folder" and Path(target).exists():
        source = listings[0].source
        case = read_assignment(Path(source.path), source.encoding, session.progress.notice)
    if isinstance(case, str):
        raise FaultbookError(f"{target}: {case}")
    return case, rubric_for_strangers(session.bench, case)


def grade_files(
    session: Session, rubric: Rubric, files: Sequence[str]
) -> Iterator[tuple[Result, str | None]]:
    """Grade each file, and yield its result with its source."""
    task = functools.partial(grade_file, rubric=rubric)
    results = session.pool.map(task, files, expected=len(files), if_lost=lost_file)
    return session.progress.track(results, len(files), "Grading")


def rubric_for_strangers(bench: Workbench, case: Case) -> Rubric:
    """Make the rubric for `grade`. A case's environment may have a Python that cannot isolate."""
    rubric = rubric_of(bench, case)
    require_isolation(bench, bench.runner_for(rubric.runnable.needs))
    return rubric


def require_isolation(bench: Workbench, runner: Runner) -> None:
    if bench.options.sandbox != "off" and runner.environment.missing:
        raise UngradableError(
            "other people's code is graded only in full isolation, and this machine lacks "
            f"{'; and '.join(runner.environment.missing)}. "
            "If you trust the code, give the plugin `sandbox: off` in mkdocs.yml"
        )


def grade_file(bench: Workbench, path: str, *, rubric: Rubric) -> tuple[Result, str | None]:
    """Grade a file. Gives its result, and its source if that could be read."""
    try:
        source = read_solution(path, bench.options.encoding, is_patch=rubric.takes_patches)
    except RecordError as error:
        is_unread = isinstance(error, EncodingError)
        return graded(path, Evidence("invalid" if is_unread else "failed", [error.problem])), None
    return graded(path, grade_source(bench, rubric, source)), source


def grade_source(bench: Workbench, rubric: Rubric, source: str) -> Evidence:
    if len(source) > (limit := size_limit(is_patch=rubric.takes_patches)):
        return Evidence("failed", [Problem(f"exceeds the limit of {limit // limits.MIB} MiB")])
    try:
        require_utf8(source, (), is_patch=rubric.takes_patches)
        outcome = rubric.run(bench, rubric.tree_of(bench, source))
    except (RecordError, *UNAVAILABLE) as error:
        is_wrong = isinstance(error, PatchError | RecordError)
        return Evidence("failed" if is_wrong else "error", [Problem(str(error))])
    problems = [Problem(failure) for failure in failures(outcome)]
    status: Grade | Status = "passed" if outcome.passed else "failed"
    status = "error" if outcome.is_accident else status
    return with_likeness(
        Evidence(status, problems, {"submission": outcome}, rubric.questions), rubric
    )


def graded(path: str, evidence: Evidence) -> Result:
    return Result(Path(path).stem, "submission", Path(path).as_posix(), None, evidence)


def lost_file(path: str) -> tuple[Result, None]:
    return graded(path, Evidence("error", [WORKER_DIED])), None
