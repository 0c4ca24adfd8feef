"""Write grades: as CSV for a spreadsheet, and a samples file's in every format."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from faultbook.base.text import clip, safe_line
from faultbook.evidence.model import Result
from faultbook.features.grading.rows import GradedRow
from faultbook.features.grading.scores import Scoreboard, score_fields, score_table
from faultbook.reports.json import json_document, record_fields
from faultbook.reports.tally import Tally, is_judged_inside
from faultbook.reports.text import status_word

GRADE_COLUMNS = (
    *("id", "file", "status", "passed", "checks"),
    *("inputs_unchanged", "behaves_like", "problem"),
)

_MAX_LISTED = {"failed": 20, "invalid": 100, "error": 100}


def csv_report(
    results: Iterable[Result],
    tally: Tally,
    checks: Sequence[str],
    names: Sequence[str] = (),
) -> Iterator[str]:
    """Write a row for each file. Their `names`, if given, come last, so that no column moves."""
    numbered = (f"{number}. {name}" for number, name in enumerate(checks, 1))
    yield csv_row([*GRADE_COLUMNS, *numbered, *(["name"] if names else [])])
    for index, result in enumerate(tally.counting(results)):
        marks = _marks(result) or [0] * len(checks)
        yield csv_row([*grade_cells(result, len(checks)), *marks, *names[index : index + 1]])


def grade_cells(result: Result, checks: int) -> list[str | int]:
    evidence = result.evidence
    outcome = evidence.outcomes.get("submission")
    unchanged = outcome.inputs_unchanged if outcome else None
    return [
        *(result.id or "", result.path, evidence.status, sum(_marks(result)), checks),
        {True: "yes", False: "no", None: ""}[unchanged],
        " and ".join(evidence.behaves_like),
        clip(evidence.problems[0].message, 300) if evidence.problems else "",
    ]


def _marks(result: Result) -> list[int]:
    outcome = result.evidence.outcomes.get("submission")
    return [int(seen.passed) for seen in outcome.observations] if outcome else []


def csv_row(cells: Sequence[str | int]) -> str:
    line = io.StringIO()
    safe = [cell if isinstance(cell, int) else _quote_formulas(safe_line(cell)) for cell in cells]
    csv.writer(line, lineterminator="\n").writerow(safe)
    return line.getvalue()


def _quote_formulas(text: str) -> str:
    """Quote what a spreadsheet would run, also after a semicolon, which may start a cell."""
    return ";".join(
        f"'{part}"
        if unicodedata.normalize("NFKC", part).lstrip(' "')[:1] in tuple("=+-@")
        else part
        for part in text.split(";")
    )


def scoring(rows: Iterable[GradedRow], tally: Tally, board: Scoreboard) -> Iterator[GradedRow]:
    for row in rows:
        tally.add(row.result)
        if row.case:
            board.add(row.model, row.case, row.category, row.result.evidence)
        yield row


def samples_text(rows: Iterable[GradedRow], tally: Tally, board: Scoreboard) -> Iterator[str]:
    """List the first rows that did not pass, and then the scores."""
    for row in scoring(rows, tally, board):
        status = row.result.evidence.status
        if tally.statuses[status] <= _MAX_LISTED.get(status, 0):
            name = f"{row.case}, {row.model}  " if row.case else ""
            yield f"{status_word(status)} {safe_line(name + clip(row.result.messages[0], 400))}\n"
    hidden = {status: tally.statuses[status] - most for status, most in _MAX_LISTED.items()}
    if more := " and ".join(f"{n:,} more {status}" for status, n in hidden.items() if n > 0):
        yield f"... and {more}; `--format csv` lists them all.\n"
    yield from score_table(board)
    yield tally.ending("answer")


def samples_json(rows: Iterable[GradedRow], tally: Tally, board: Scoreboard) -> Iterator[str]:
    def scores() -> dict[str, Any]:
        return {"scores": {model: score_fields(s) for model, s in board.scores().items()}}

    records = (
        record_fields(row.result) | {"line": row.result.line, "model": row.model, "case": row.case}
        for row in scoring(rows, tally, board)
    )
    return json_document(records, tally, grades=True, more=scores)


def samples_csv(rows: Iterable[GradedRow], tally: Tally, board: Scoreboard) -> Iterator[str]:
    yield csv_row([*GRADE_COLUMNS, "line", "model", "case", "category", "judged_inside"])
    for row in scoring(rows, tally, board):
        place = (row.result.line or "", row.model, row.case or "", row.category or "")
        inside = "yes" if is_judged_inside(row.result) else ""
        yield csv_row([*grade_cells(row.result, row.checks), *place, inside])
