"""Every check against every implementation, laid out for the templates."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from faultbook.base import values
from faultbook.evidence.differences import Part, marked, remark
from faultbook.evidence.notation import show_question
from faultbook.evidence.observations import (
    NEIGHBOURS,
    RAISED,
    STOPPED,
    Observation,
    Question,
    is_failed_assertion,
)
from faultbook.site.pages.folds import FoldedValue, fold

if TYPE_CHECKING:  # the playground lays out its rows with this module, and has no msgspec
    from faultbook.evidence.model import Evidence, Outcome

SIGNS = {"pass": "✓", "fail": "✕", "raised": "!", "stopped": "!", "none": "\N{EN DASH}"}
ROOM_FOR_INPUT = 70  # characters
_MAX_ROWS = 1_000
_TRACEBACK = "Traceback (most recent call last)"


class Actual(NamedTuple):
    """A result that was not simply the expected one, and all who gave exactly that."""

    roles: list[str]
    seen: Observation
    value: FoldedValue
    remark: str | None

    @property
    def label(self) -> str:
        return ", ".join(self.roles).replace("submission", "actual")


class Row(NamedTuple):
    number: int
    name: str
    question: FoldedValue | None
    expected: FoldedValue
    tolerance: float
    seen: dict[str, Observation]  # by role
    actuals: list[Actual]

    @property
    def is_test(self) -> bool:
        return next(iter(self.seen.values())).test is not None


def state(seen: Observation | None) -> str:
    """Name a check's mark. A wrong value and no value at all are different failures."""
    if seen is None or not seen.is_evidence:
        return "none"
    if seen.passed:
        return "pass"
    if seen.check == NEIGHBOURS or is_failed_assertion(seen):
        return "fail"
    return {RAISED: "raised", STOPPED: "stopped"}.get(values.tag_of(seen.actual) or "", "fail")


def stderr_label(stderr: str) -> str:
    """Say whether what a check wrote is a traceback, the code's own text, or both."""
    before, traceback, _ = stderr.partition(_TRACEBACK)
    if not traceback:
        return "Standard error"
    return "Standard error and traceback" if before.strip() else "Traceback"


def rows_of(
    evidence: "Evidence", outcomes: Mapping[str, "Outcome"], room: int = ROOM_FOR_INPUT
) -> list[Row]:
    """Lay out a row for each check, or for each version of one that the programs disagree on."""
    versions: list[tuple[int, dict[str, Observation]]] = []
    at_index: dict[int, list[dict[str, Observation]]] = {}
    for role, outcome in outcomes.items():
        for index, seen in enumerate(outcome.observations[:_MAX_ROWS]):
            known = at_index.setdefault(index, [])
            by_role = next((other for other in known if _is_same_check(other, seen)), None)
            if by_role is None:
                known.append(by_role := {})
                versions.append((index, by_role))
            by_role[role] = seen
    return [
        row_of(number, evidence.question(index), by_role, room)
        for number, (index, by_role) in enumerate(versions, 1)
    ]


def row_of(
    number: int, question: Question | None, by_role: dict[str, Observation], room: int
) -> Row:
    """Lay out one check. `room` is how many characters of its input are shown unasked."""
    first = next(iter(by_role.values()))
    actuals: list[Actual] = []
    for role, seen in by_role.items():
        if seen.passed and _is_written_alike(seen.actual, seen.expected):
            continue
        if twin := next((other for other in actuals if _is_same_result(other.seen, seen)), None):
            twin.roles.append(role)
        else:
            parts = marked(seen.actual, [] if seen.passed else [seen.expected], seen.tolerance)
            actuals.append(Actual([role], seen, fold(parts), remark(seen)))
    wrong = [actual.seen.actual for actual in actuals if state(actual.seen) == "fail"]
    return Row(
        number=number,
        name=first.check,
        question=fold([Part(show_question(question))], room) if question else None,
        expected=fold(marked(first.expected, wrong, first.tolerance)),
        tolerance=first.tolerance,
        seen=by_role,
        actuals=actuals,
    )


def _is_same_check(by_role: dict[str, Observation], seen: Observation) -> bool:
    other = next(iter(by_role.values()))
    return other.check == seen.check and values.equal(other.expected, seen.expected)


def _is_same_result(left: Observation, right: Observation) -> bool:
    """Tell whether one line can stand for both. Equal is not enough: 1.0 is not written as 1."""
    is_alike = (left.passed, left.stderr, left.test) == (right.passed, right.stderr, right.test)
    return is_alike and values.identical(left.actual, right.actual)


def _is_written_alike(left: values.Value, right: values.Value) -> bool:
    """Tell whether two values read the same, but for the order of their keys."""
    if values.identical(left, right):
        return True
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)
