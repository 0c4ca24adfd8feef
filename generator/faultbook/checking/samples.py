"""Grading the rows of a samples file, each against its own case."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from faultbook.checking.examining import WORKER_DIED, Assignment, sound_case
from faultbook.checking.grading import Rubric, grade_source, rubric_for_strangers
from faultbook.checking.harnesses.base import UngradableError
from faultbook.checking.spool import Packed, Spooled, pack
from faultbook.checking.workbench import Workbench
from faultbook.evidence.answers import code_in, completed
from faultbook.evidence.model import Evidence, Result
from faultbook.records.catalog import Catalog, Listing
from faultbook.records.problems import Problem
from faultbook.records.samples import Sample
from faultbook.text import clip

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
    broken = rubric.harness.versions.get("broken")
    if code and broken and sample.key == "completion":
        return completed(code, broken.source, rubric.entry)
    return code


def _graded(row: Row, evidence: Evidence) -> GradedRow:
    result = Result(row.sample.task, "submission", row.path, row.sample.line, evidence)
    return GradedRow(result, row.sample.model, row.case, row.category)
