"""The files of one record: its page, its download and its badge."""

import itertools
from typing import Any, NamedTuple

from msgspec import Struct

from faultbook.base.text import sentence
from faultbook.checking.examining import CheckedRecord
from faultbook.evidence.differences import differences
from faultbook.evidence.model import Evidence
from faultbook.evidence.notation import show
from faultbook.evidence.observations import Observation
from faultbook.evidence.story import attempt_effect, smallest_failure
from faultbook.records.catalog import Heading, PrivateFix
from faultbook.records.hashes import text_hash
from faultbook.records.json_text import dump_json
from faultbook.records.model import Case, Record, Submission
from faultbook.records.withholding import withheld_files
from faultbook.site import urls
from faultbook.site.output import PROGRAMS_PAGE
from faultbook.site.pages.commands import SOLUTION_PATCH
from faultbook.site.pages.folds import ROOM
from faultbook.site.pages.gists import gist
from faultbook.site.pages.listings import Code, diff
from faultbook.site.pages.reproducing import case_session, submission_session
from faultbook.site.pages.table import row_of, rows_of
from faultbook.site.pages.tests import sort_rows
from faultbook.site.pages.versions import download_of, patch_files, versions_context
from faultbook.site.theme import Theme

_DIFFERENCES_NAMED = 3
_MAX_LINES = 1000  # of all its listings. More get a page of their own.


class MarkedSubmission(Struct, frozen=True):
    """A submission, as its case's page shows it."""

    heading: Heading
    marks: str  # the state of each check, between spaces


class Neighbours(Struct, frozen=True):
    """All that a page shows of other records, and of where its own is kept."""

    edit_url: str | None = None
    variants: tuple[Heading, ...] = ()
    submissions: tuple[MarkedSubmission, ...] = ()
    more_submissions: int = 0
    more_variants: int = 0
    origin_case: Heading | None = None  # whose fix is the commit that this one names as its origin
    hides_origin: bool = False  # whether that may be the work of a case with no page
    private_fixes: tuple[PrivateFix, ...] = ()  # by which its worker can tell
    consequences: tuple[Heading, ...] = ()  # the cases whose bugs its own fix brought in


class _Pill(NamedTuple):
    tone: str
    words: str


def case_files(
    theme: Theme,
    heading: Heading,
    case: Case,
    checked: CheckedRecord,
    near: Neighbours,
    can_be_tried: bool = False,
) -> dict[str, bytes]:
    """Render the files of a case's folder, by name."""
    assert checked.loaded
    evidence, url = checked.result.evidence, urls.record_url(heading)
    code = {role: Code(source) for role, source in case.sources.items()}
    example = None
    if (index := smallest_failure(evidence, "broken")) is not None:
        seen = evidence.outcomes["broken"].observations[index]
        example = row_of(index + 1, evidence.question(index), {"broken": seen}, ROOM)
    every_row = rows_of(evidence, evidence.runs)
    telling = [*(evidence.current.findings if evidence.current else ())]
    rows = sort_rows(every_row, first=telling, also=[example.number] if example else [])
    shown = [example, *rows.in_full] if example else rows.in_full
    shared = _shared_context(heading, case, evidence, near)
    listings = [*code.values(), *(c for c in shared["helpers"].values() if isinstance(c, Code))]
    files = patch_files(case)
    if sum(len(listing.texts) for listing in listings) > _MAX_LINES:
        title = f"{case.id}: programs"
        files[PROGRAMS_PAGE] = theme.page(
            "programs.html", url + PROGRAMS_PAGE, title, title, code=code, **shared
        )
    page = theme.page(
        "case.html",
        url,
        f"{case.id}: {heading.title}",
        gist(case.abstract or case.root_cause or case.title, case.prose_format == "markdown"),
        **shared,
        code=code,
        apart=PROGRAMS_PAGE if PROGRAMS_PAGE in files else "",
        can_be_tried=can_be_tried,
        withheld=withheld_files(checked.loaded),
        **versions_context(checked, shown),
        session=case_session(checked, case),
        source_hashes={role: text_hash(source) for role, source in case.sources.items()},
        diffs={role: diff(code["broken"], code[role]) for role in code if role != "broken"},
        outcomes=evidence.outcomes,
        rows=rows,
        row_count=len(every_row),
        example=example,
        differences=_differences_in_brief(example.seen["broken"]) if example else [],
        effect=attempt_effect(evidence),
    )
    download = download_of(checked, checked.loaded).encode("utf-8", "backslashreplace")
    return files | _with_badge(theme, heading, evidence, page, download)


def submission_files(
    theme: Theme,
    heading: Heading,
    submission: Submission,
    download: dict[str, Any],
    checked: CheckedRecord,
    near: Neighbours,
) -> dict[str, bytes]:
    """Render the files of a submission's folder."""
    evidence, case, url = checked.result.evidence, checked.case, urls.record_url(heading)
    outcomes = evidence.outcomes | checked.known
    claims = submission.review.claims if submission.review else []
    page = theme.page(
        "submission.html",
        url,
        heading.title,
        gist(submission.abstract or submission.task or heading.title),
        **_shared_context(heading, submission, evidence, near),
        case=case,
        session=submission_session(checked, url, heading.key, stands_alone="task" in download),
        code=Code(submission.source, is_python=not (case and case.repo)),
        source_hash=text_hash(submission.source),
        filename=download.get("file", "solution.py"),
        provenance=download.get("provenance", {}),
        flagged={finding.line for claim in claims for finding in claim.findings},
        outcome=outcomes.get("submission"),
        outcomes=outcomes,
        rows=rows_of(evidence, outcomes, ROOM),
    )
    files = _with_badge(theme, heading, evidence, page, dump_json(download, 2))
    return files | ({SOLUTION_PATCH: checked.solution} if checked.solution else {})


def _differences_in_brief(seen: Observation) -> list[tuple[str, str, str]]:
    """Name the first differences, where the values are too long to compare at a glance."""
    found = differences(seen.actual, seen.expected, seen.tolerance)
    first = list(itertools.islice(found, _DIFFERENCES_NAMED + 1))  # one more, to know of more
    is_needed = first and first[0].path and len(show(seen.expected)) > 30
    return [difference.in_brief() for difference in first] if is_needed else []


def _shared_context(
    heading: Heading, record: Record, evidence: Evidence, near: Neighbours
) -> dict[str, Any]:
    return {
        "heading": heading,
        "record": record,
        "evidence": evidence,
        "verdict": preview_of(evidence),
        "pill": _pill_of(evidence),
        "near": near,
        "is_markdown": record.prose_format == "markdown",
        "run": min(evidence.outcomes.values(), key=lambda outcome: outcome.day, default=None),
        "helpers": {
            name: Code(content) if isinstance(content, str) and name.endswith(".py") else content
            for name, content in (record.files or {}).items()
        },
    }


def _pill_of(evidence: Evidence) -> _Pill:
    """Give the standing. A submission is "verified" even if it fails, so it gets its score."""
    outcome = evidence.outcomes.get("submission")
    if outcome and evidence.status == "verified":
        score = f"{outcome.score} of {len(outcome.observations)} pass"
        return _Pill("pass" if outcome.passed else "fail", "no result" if outcome.fault else score)
    return _Pill(evidence.standing.replace(" ", "-"), evidence.standing)


def _with_badge(
    theme: Theme, heading: Heading, evidence: Evidence, page: bytes, download: bytes
) -> dict[str, bytes]:
    badge = theme.render("badge.svg", id=heading.id, pill=_pill_of(evidence))
    return {"record.json": download, "badge.svg": badge.encode(), "index.html": page}


def preview_of(evidence: Evidence) -> str:
    """Word the status and the scores: "Verified: broken passes 1 of 3, fixed passes 3 of 3."."""
    scores = []
    for role, outcome in evidence.outcomes.items():
        made = len(outcome.observations)
        if outcome.fault:
            scores.append(f"{role} gives no result")
        else:
            scores.append(f"{role} passes {outcome.score} of {made}")
    status = evidence.status.capitalize()
    today = f" {evidence.current.headline.capitalize()}." if evidence.current else ""
    releases = evidence.timeline and evidence.timeline.headline
    today += f" {sentence(releases)}" if releases else ""
    return f"{status}: {', '.join(scores)}.{today}" if scores else f"{status}."
