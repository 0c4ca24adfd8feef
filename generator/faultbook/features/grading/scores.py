"""Scores, and their table: pass@k, and how often an answer is a mistake that the case knows."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from rich.cells import cell_len

from faultbook.base.text import clip, count, safe_line
from faultbook.evidence.model import Evidence

_MAX_NAMED = 5


class Counts(Struct, gc=False):
    """One model's answers to one case."""

    category: str | None = None
    samples: int = 0
    passed: int = 0
    like_broken: int = 0
    like_attempt: int = 0
    ungraded: int = 0  # because of an error, so they are neither right nor wrong


class Score(Struct, frozen=True):
    samples: int
    cases: int
    pass_at: dict[int, float]  # only for each k that every case has samples enough for
    like_broken: int
    like_attempt: int
    ungraded: int


class Scoreboard:
    """Keeps counts, and no results, so that its size does not depend on the answers'."""

    def __init__(self, ks: Iterable[int]) -> None:
        self.ks = sorted(set(ks))
        self.models: dict[str, dict[str, Counts]] = defaultdict(dict)

    def add(self, model: str, case: str, category: str | None, evidence: Evidence) -> None:
        counts = self.models[model].setdefault(case, Counts(category))
        if evidence.status not in ("passed", "failed"):
            counts.ungraded += 1
            return
        counts.samples += 1
        counts.passed += evidence.status == "passed"
        counts.like_broken += "broken" in evidence.behaves_like
        counts.like_attempt += "attempt" in evidence.behaves_like

    def scores(self) -> dict[str, Score]:
        return {model: self._score(cases.values()) for model, cases in self.models.items()}

    def by_category(self, model: str) -> dict[str | None, Score]:
        groups = defaultdict(list)
        for counts in self.models[model].values():
            groups[counts.category].append(counts)
        in_order = sorted(groups, key=lambda name: (name is None, (name or "").casefold()))
        return {category: self._score(groups[category]) for category in in_order}

    def worst_pass_at_1(self, model: str) -> float:
        """Give the score if every answer that could not be graded were wrong."""
        cases = self.models[model].values()
        return math.fsum(c.passed / (c.samples + c.ungraded) for c in cases) / len(cases)

    def _score(self, cases: Collection[Counts]) -> Score:
        graded = [counts for counts in cases if counts.samples]
        fewest = min((counts.samples for counts in graded), default=0)
        return Score(
            samples=sum(counts.samples for counts in graded),
            cases=len(graded),
            pass_at={
                k: math.fsum(pass_at(k, c.samples, c.passed) for c in graded) / len(graded)
                for k in self.ks
                if k <= fewest
            },
            like_broken=sum(counts.like_broken for counts in graded),
            like_attempt=sum(counts.like_attempt for counts in graded),
            ungraded=sum(counts.ungraded for counts in cases),
        )


def pass_at(k: int, samples: int, passed: int) -> float:
    """Give the chance that k of the samples, drawn without replacement, hold one that passes."""
    draws = math.comb(samples, k)
    return (draws - math.comb(samples - passed, k)) / draws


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


def score_notices(board: Scoreboard, invalid: int, cases: int) -> Iterator[str]:
    """Say all that the scores leave out. It counts the `invalid` rows and all the `cases`."""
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
    if invalid:
        rows = count(invalid, "row")
        yield f"No score counts the {rows} with no case or no answer, or that cannot be read."


def score_fields(score: Score) -> dict[str, float]:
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
