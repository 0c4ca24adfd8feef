"""Write the grades of a samples file, and each model's scores."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from faultbook.checking.samples import GradedRow
from faultbook.evidence.scores import Score, Scoreboard
from faultbook.reports.gradebook import GRADE_COLUMNS, csv_row, grade_cells
from faultbook.reports.json import json_document, record_fields
from faultbook.reports.tally import Tally, is_judged_inside
from faultbook.reports.text import status_word
from faultbook.text import clip, count, safe_line

_MAX_LISTED = {"failed": 20, "invalid": 100, "error": 100}
_MAX_NAMED = 5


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
        return {"scores": {model: _score_fields(s) for model, s in board.scores().items()}}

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


def score_table(board: Scoreboard, *, categories: bool = True) -> Iterator[str]:
    """Yield a line for each model, and under it one for each category, if the cases have any."""
    rates = [f"pass@{k}" for k in board.ks]
    table = [["", "answers", "cases", *rates, "like broken", "like attempt"]]
    for model, score in board.scores().items():
        table.append([safe_line(clip(model, 60)), *_score_cells(score, board.ks)])
        parts = board.by_category(model) if categories else {}
        for category, part in parts.items() if any(parts) else ():
            name = safe_line(f"  {clip(category or '(no category)', 58)}")
            table.append([name, *_score_cells(part, board.ks)])
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    if board.models:
        yield "\n"
        for name, *cells in table:
            figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
            yield "  ".join([name + " " * (widths[0] - cell_len(name)), *figures]) + "\n"


def score_notices(board: Scoreboard, tally: Tally, cases: int) -> Iterator[str]:
    """Say all that the scores leave out. `cases` is how many the casebook has."""
    scores = board.scores()
    for k in board.ks:
        if models := [model for model, score in scores.items() if k not in score.pass_at]:
            cause = f"a case has fewer than {count(k, 'graded sample')}"
            yield f"pass@{k} is left out for {_some(models)}: {cause}."
    if models := [model for model in scores if len(board.models[model]) < cases]:
        yield (
            f"Not all of the casebook's {count(cases, 'case')} were answered by {_some(models)}. "
            "A score is over those that were."
        )
    for model, score in scores.items():
        if score.ungraded:
            yield (
                f"{model}: {count(score.ungraded, 'answer')} could not be graded, and its scores "
                f"leave that out. Counted as wrong, pass@1 is {board.worst_pass_at_1(model):.3f}."
            )
    if invalid := tally.statuses["invalid"]:
        rows = count(invalid, "row")
        yield f"No score counts the {rows} with no case or no answer, or that cannot be read."


def _score_fields(score: Score) -> dict[str, float]:
    return {
        "samples": score.samples,
        "cases": score.cases,
        **{f"pass@{k}": rate for k, rate in score.pass_at.items()},
        "like_broken": score.like_broken,
        "like_attempt": score.like_attempt,
        **({"ungraded": score.ungraded} if score.ungraded else {}),
    }


def _score_cells(score: Score, ks: Sequence[int]) -> list[str]:
    rates = (f"{score.pass_at[k]:.3f}" if k in score.pass_at else "-" for k in ks)
    mistakes = (f"{score.like_broken:,}", f"{score.like_attempt:,}")
    return [f"{score.samples:,}", f"{score.cases:,}", *rates, *mistakes]


def _some(names: Collection[str]) -> str:
    rest = len(names) - _MAX_NAMED
    return ", ".join(list(names)[:_MAX_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
