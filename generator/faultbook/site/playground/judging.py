"""Judge a reader's runs in the browser, in an interpreter that never runs a record's code.

Each method takes and gives JSON as text, since JavaScript would round large integers.
"""

import json
from collections.abc import Sequence
from typing import Any, TypedDict

from faultbook.base import comparison, values
from faultbook.base.text import clip, legible, visible
from faultbook.evidence.notation import show
from faultbook.evidence.observations import STOPPED, Observation, Question, behaviour_of
from faultbook.harnesses.calls.answers import observe_answer, read_answer
from faultbook.site.pages.folds import FoldedValue
from faultbook.site.pages.table import ROOM_FOR_INPUT, SIGNS, row_of, state, stderr_label
from faultbook.site.playground.calling import FOLDER

_KNOWN_NAMES = {"broken": "the broken code", "attempt": "the failed attempt"}
_MAX_NAMED = 10


class BrowserRun(TypedDict):
    """What browser/sandbox.js saw of one call."""

    isLoaded: bool
    answer: str
    ending: str  # "answered", "time" or "crashed"
    stdout: str
    stderr: str


class Judge:
    def __init__(self, trial: str) -> None:
        self.trial = json.loads(trial)
        self.fixed: list[Observation] = []

    def accept_fixed(self, runs: str) -> str:
        """Keep the fixed code's results to judge by, or say why they show that nothing can be."""
        self.fixed = []
        made = json.loads(runs)
        if fault := self._load_fault(made[-1]):
            return json.dumps(f"its fixed code {fault}")
        self.fixed = [self._observe(index, run) for index, run in enumerate(made)]
        for number, seen in enumerate(self.fixed, 1):
            if not seen.passed:
                result = clip(show(seen.actual), 200)
                return json.dumps(f"its fixed code fails check {number} in this browser ({result})")
        return json.dumps(None)

    def passes(self, index: int, run: str) -> str:
        return json.dumps(self._observe(index, json.loads(run)).passed)

    def report(self, runs: str) -> str:
        """Give the status line and the table for the reader's code."""
        made: list[BrowserRun] = json.loads(runs)
        total = len(self.trial["checks"])
        if fault := self._load_fault(made[-1]):
            status = f"0 of {total} pass. Your code {fault}"
            return json.dumps({"status": status, "rows": [], "outputs": _outputs(made[-1])})
        seen = [self._observe(index, run) for index, run in enumerate(made)]
        score = sum(each.passed for each in seen)
        return json.dumps(
            {
                "status": f"{score} of {total} pass. {self._comment(seen)}".strip(),
                "passed": score == total,
                "rows": [self._row(index, seen[index], run) for index, run in enumerate(made)],
                "outputs": [],
            }
        )

    def _observe(self, index: int, run: BrowserRun) -> Observation:
        check = self.trial["checks"][index]
        answer = read_answer(run["answer"]) if run["ending"] == "answered" else None
        return observe_answer(
            answer or self._why_stopped(run),
            name=check["name"],
            expected=check["expected"],
            tolerance=check["tolerance"],
            exact=check["exact"],
            fixed=self.fixed[index].actual if self.fixed else comparison.NO_FIXED_CODE,
            stderr=run["stderr"],
        )

    def _why_stopped(self, run: BrowserRun) -> str:
        if run["ending"] == "time" and not run["isLoaded"]:
            return "exceeded the time limit for loading"
        if run["ending"] == "time":
            return f"exceeded the time limit of {self.trial['timeout']:g} s"
        return "crashed before it answered"

    def _load_fault(self, run: BrowserRun) -> str | None:
        if run["isLoaded"]:
            return None
        answer = read_answer(run["answer"]) or {}
        if not answer.get("error"):
            return f"could not be loaded: it {self._why_stopped(run)}."
        message = answer.get("message", "").partition("\n")[0]
        return legible(clip(f"could not be loaded: {answer['error'][0]}: {message}", 300))

    def _comment(self, seen: list[Observation]) -> str:
        """Say what the reader's code mends and breaks, and which known code it behaves like."""
        if all(each.passed for each in seen):
            return "That mends every check."
        known, behaviour = self.trial["known"], _alike_in_time(behaviour_of(seen))
        twins = [
            _KNOWN_NAMES[role]
            for role, theirs in known.items()
            if values.equal(behaviour, _alike_in_time(theirs["behaviour"]))
            and not values.opaque_type(behaviour)
        ]
        before = known["broken"]["passed"] if "broken" in known else []
        mended = [n + 1 for n, was in enumerate(before) if not was and seen[n].passed]
        broke = [n + 1 for n, was in enumerate(before) if was and not seen[n].passed]
        effects = [
            f"{verb} {_checks(n)}" for verb, n in (("mends", mended), ("breaks", broke)) if n
        ]
        likeness = f"behaves exactly like {' and '.join(twins)}."
        if not effects:
            return f"It {likeness}" if twins else "That mends no check." * bool(before)
        effect = f"That {', and '.join(effects)}"
        return f"{effect}, but it {likeness}" if twins else f"{effect}."

    def _row(self, index: int, seen: Observation, run: BrowserRun) -> dict[str, Any]:
        request = json.loads(self.trial["checks"][index]["request"])
        question = Question(request["entry"], request["args"], code=request["code"])
        row = row_of(index + 1, question, {"yours": seen}, ROOM_FOR_INPUT)
        actual = next(iter(row.actuals), None)
        return {
            "number": row.number,
            "name": legible(clip(row.name, 300)),
            "state": state(seen),
            "sign": SIGNS[state(seen)],
            "input": _legible(row.question),
            "expected": _legible(row.expected),
            "tolerance": f"within {row.tolerance:g}" if row.tolerance else None,
            "actual": _legible(actual.value) if actual else None,
            "remark": actual.remark if actual else None,
            "outputs": _outputs(run),
        }


def _alike_in_time(behaviour: list[values.Value]) -> list[values.Value]:
    """Drop the wording of each time limit, since the browser's is not the build's."""

    def is_out_of_time(did: values.Value) -> bool:
        is_stopped = type(did) is list and values.tag_of(did[0]) == STOPPED
        return is_stopped and "time limit" in did[0]["value"]

    return [values.tagged(STOPPED, "time") if is_out_of_time(did) else did for did in behaviour]


def _checks(numbers: Sequence[int]) -> str:
    if len(numbers) > _MAX_NAMED:
        return f"{len(numbers)} checks"
    *first, last = map(str, numbers)
    return f"checks {', '.join(first)} and {last}" if first else f"check {last}"


def _legible(value: FoldedValue | None) -> dict[str, Any] | None:
    if value is None:
        return None
    shown, rest = ([(legible(text), kind) for text, kind in parts] for parts in value[:2])
    return {"shown": shown, "rest": rest, "leftOut": value.left_out}


def _outputs(run: BrowserRun) -> list[tuple[str, str]]:
    stderr = run["stderr"].replace(f'File "{FOLDER}/', 'File "')
    labelled = (("Printed", run["stdout"]), (stderr_label(stderr), stderr))
    return [(label, visible(text.rstrip())) for label, text in labelled if text.strip()]
