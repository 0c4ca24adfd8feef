"""Judging calls against their checks, out of the reach of the code that was called."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat

import msgspec
from msgspec import UNSET

from faultbook.base import comparison, values
from faultbook.base.values import Value
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, Observation
from faultbook.evidence.runs import exit_in_words, last_words, limit_exceeded, outcome_of_runs
from faultbook.execution import limits
from faultbook.execution.jobs import Run
from faultbook.harnesses.calls.answers import observe_answer, read_answer
from faultbook.records.model import Check, SavedCheck

_TRACEBACK_SIZE = 8_000


def load_fault(run: Run) -> str | None:
    if run.answer.startswith('{"loaded": true}\n'):
        return None
    if run.obstacle:
        return run.obstacle
    if exceeded := limit_exceeded(run):
        return f"could not be loaded: it {exceeded}"
    frame = re.search(r'File "(?:[\w-]+\.py|<(setup|check)>)", line (\d{1,9})', run.stderr)
    within = {"setup": " of `setup`", "check": " of a check's `call`"}
    place = f" (line {frame[2]}{within.get(frame[1], '')})" if frame else ""
    return f"could not be loaded{place}{last_words(run) or ': it ' + exit_in_words(run)}"


def without_surplus_output(run: Run, earlier: Sequence[Run]) -> Run:
    """Drop the output for which an outcome has no room, but keep the end of a traceback."""
    stdout_room = max(0, limits.OUTPUT - sum(len(each.stdout) for each in earlier))
    stderr_room = max(_TRACEBACK_SIZE, limits.OUTPUT - sum(len(each.stderr) for each in earlier))
    return msgspec.structs.replace(
        run, stdout=run.stdout[:stdout_room], stderr=run.stderr[-stderr_room:]
    )


def observe(check: Check, run: Run, fixed: Observation | None = None) -> Observation:
    """Judge one call. `fixed` is the same check on the case's fixed code, if there is any."""
    answer = None if run.limit else read_answer([*run.answer.split("\n", 2), ""][1])
    seen = observe_answer(
        answer or limit_exceeded(run) or f"crashed: it {exit_in_words(run)} before it answered",
        name=check.name or "",
        expected=expected_of(check),
        tolerance=check.tolerance,
        exact=bool(check.exact),
        fixed=_fixed_result(check, fixed),
        stderr=run.stderr,
    )
    return dataclasses.replace(seen, accidents=run.accidents_in(1))  # the line after `loaded`


def expected_of(check: Check) -> Value:
    """Give what a check expects, in the form that a result has."""
    if check.raises:
        return values.tagged(RAISED, check.raises)
    return values.encode(values.decode(check.expected))


def calls_outcome(
    checks: Sequence[Check], runs: Sequence[Run], fixed: Outcome | None = None
) -> Outcome:
    """Judge each check's run. There are fewer runs if one could not load the code."""
    fault = next(filter(None, map(load_fault, runs)), None)
    triples = zip(checks, runs, observations_of(fixed), strict=False)
    observations = [] if fault else [observe(*triple) for triple in triples]
    return outcome_of_runs(runs, observations, fault)


def observations_of(fixed: Outcome | None) -> Iterator[Observation | None]:
    """Give the fixed code's observation of each check in turn, and None where it has none."""
    return chain(fixed.observations if fixed else (), repeat(None))


def _fixed_result(check: Check, fixed: Observation | None) -> Value:
    if fixed:
        return fixed.actual
    if isinstance(check, SavedCheck) and check.fixed_result is not UNSET:
        return check.fixed_result
    return comparison.NO_FIXED_CODE
