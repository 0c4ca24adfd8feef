"""Grading the rows of a samples file, each against its own case."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from faultbook.base.errors import FaultbookError, UngradableError
from faultbook.base.text import clip
from faultbook.checking.examining import WORKER_DIED, Assignment, sound_case
from faultbook.checking.session import Session
from faultbook.checking.solutions.rubrics import Rubric
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Evidence, Result
from faultbook.features.grading.answers import code_in, completed
from faultbook.features.grading.grades import grade_source, require_isolation, rubric_for_strangers
from faultbook.features.grading.samples import Sample, read_samples
from faultbook.features.grading.spool import Packed, Spool, Spooled, pack
from faultbook.records.catalog import Catalog, Listing
from faultbook.records.problems import Problem

_SAMPLES_IN_A_BATCH = 64

_RUBRICS_KEPT = 4  # one from a large repository takes megabytes


class Row(NamedTuple):
    """A sample, and its case as the main process found it."""

    path: str
    sample: Sample
    case: str | None = None
    category: str | None = None
    rubric: Spooled[Rubric] | Problem | None = None  # a problem says why the case has none


class GradedRow(Struct, frozen=True):
    result: Result
    model: str
    case: str | None
    category: str | None
    checks: int = 0  # how many its case has


@contextlib.contextmanager
def grading_samples(session: Session, file: Path) -> Iterator[Iterator[GradedRow]]:
    """Grade each row of a file of answers, in the file's order.

    The rows may come in any order, and an archive can only be read in its own. So both the rows
    and their cases' rubrics wait on disk, and each rubric is made once.
    """
    require_isolation(session.bench, session.runner)
    catalog, track = session.casebook, session.progress.track
    with contextlib.closing(Spool()) as spool:
        batches, named, total = [], set(), 0
        unread = track(read_samples(file, session.options.encoding), 0, "Reading answers")
        while batch := list(islice(unread, _SAMPLES_IN_A_BATCH)):
            batches.append(spool.add(pack(batch)))
            named |= {find_case(catalog, sample.task) for sample in batch}
            total += len(batch)
        if not total:
            raise FaultbookError(f"{file}: holds no answers")

        cases = [listing for listing in catalog.listings if listing in named]
        made = session.each(catalog, cases, pack_rubric, lambda _: WORKER_DIED)
        rubrics = {
            case: packed if isinstance(packed, Problem) else spool.add(packed)
            for case, packed in zip(cases, made, strict=True)
        }

        waiting = (sample for batch in batches for sample in batch.load())
        rows = (row_of(file, sample, catalog, rubrics) for sample in waiting)
        graded = session.pool.map(grade_row, rows, expected=total, if_lost=lost_row)
        yield track(graded, total, "Grading")


def find_case(catalog: Catalog, task: str | None) -> Listing | None:
    """Find a row's case. No id holds a slash, so `Mbpp/7` means `Mbpp-7` or `Mbpp_7`."""
    names = (task, task.replace("/", "-"), task.replace("/", "_")) if task else ()
    found = next(filter(None, map(catalog.find, names)), None)
    return found if found and found.heading.kind == "case" else None


def row_of(
    file: Path,
    sample: Sample,
    catalog: Catalog,
    rubrics: Mapping[Listing, Spooled[Rubric] | Problem],
) -> Row:
    if sample.fault or (case := find_case(catalog, sample.task)) is None:
        return Row(file.as_posix(), sample)
    return Row(file.as_posix(), sample, case.heading.id, case.heading.category, rubrics[case])


def pack_rubric(bench: Workbench, assignment: Assignment) -> Packed[Rubric] | Problem:
    case = sound_case(assignment)
    if isinstance(case, str):
        return Problem(f"its case {case}", see=assignment.entry.path)
    try:
        return pack(rubric_for_strangers(bench, case))
    except UngradableError as error:
        return Problem(str(error))


def grade_row(bench: Workbench, row: Row) -> GradedRow:
    sample = row.sample
    if sample.fault or row.rubric is None:
        cause = sample.fault or f"no case has the id `{clip(sample.task or '', 110)}`"
        return _graded(row, Evidence("invalid", [Problem(cause)]))
    if isinstance(row.rubric, Problem):
        return _graded(row, Evidence("error", [row.rubric]))
    rubric = _load(row.rubric)
    source = sample.answer if rubric.takes_patches else _code_of(sample, rubric)
    if source or rubric.takes_patches:
        evidence = _with_blame(grade_source(bench, rubric, source))
    else:
        evidence = Evidence("failed", [Problem("the answer holds no code")])
    return replace(_graded(row, evidence), checks=len(rubric.check_names))


def _with_blame(evidence: Evidence) -> Evidence:
    """Fail an answer for its own doing. As an `error`, it would drop out of pass@k and raise it."""
    outcome = evidence.outcomes.get("submission")
    if outcome is None or outcome.own_failure is None:
        return evidence
    return replace(evidence, status="failed", problems=[Problem(outcome.own_failure)])


def lost_row(row: Row) -> GradedRow:
    return _graded(row, Evidence("error", [WORKER_DIED]))


@functools.lru_cache(_RUBRICS_KEPT)
def _load(rubric: Spooled[Rubric]) -> Rubric:
    return rubric.load()


def _code_of(sample: Sample, rubric: Rubric) -> str:
    code = code_in(sample.answer, rubric.entry, rubric.defined_names)
    broken = rubric.runnable.subject.versions.get("broken")
    if code and broken and sample.key == "completion":
        return completed(code, broken.source, rubric.entry)
    return code


def _graded(row: Row, evidence: Evidence) -> GradedRow:
    result = Result(row.sample.task, "submission", row.path, row.sample.line, evidence)
    return GradedRow(result, row.sample.model, row.case, row.category)
