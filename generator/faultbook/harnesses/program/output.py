"""What a whole program observed, by the last line that it printed."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from faultbook.base import values
from faultbook.base.text import clip
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation
from faultbook.evidence.runs import exit_in_words, last_words, limit_exceeded, outcome_of_runs
from faultbook.evidence.verdicts import stored_drift
from faultbook.execution.jobs import Run
from faultbook.records.json_text import TOO_DEEP, is_too_deep
from faultbook.records.model import StoredObservation, StoredRun
from faultbook.records.problems import RecordError
from faultbook.records.validation import convert

_NEEDS_TAGS = re.compile(r'NaN|Infinity|\\ud[89a-f]|"\$type"')
_LONG_NUMBER = "0" * 3_900
_DIGITS = str.maketrans("123456789", "0" * 9)


class _Printed(msgspec.Struct):
    check: str | int
    actual: Any
    expected: Any
    passed: bool


class _Report(msgspec.Struct):
    observations: list[_Printed]
    passed: bool


class _NoObservationsError(Exception):
    pass


def program_outcome(run: Run) -> Outcome:
    observations, fault = [], None
    try:
        observations = _observations(run)
    except _NoObservationsError as reason:
        fault = str(reason)
    outcome = outcome_of_runs([run], observations, fault)
    return msgspec.structs.replace(outcome, exit_code=run.exit_code)


def printed_report(stdout: str) -> Any:
    """The JSON on the last line, or None. A debugging print may share that line."""
    line = stdout.rstrip().rpartition("\n")[2]
    for start in (0, line.find('{"observations"'), line.find('{"passed"')):
        with contextlib.suppress(ValueError, RecursionError):
            if start >= 0 and isinstance(report := json.loads(line[start:]), dict):
                return report
    return None


def _observations(run: Run) -> list[Observation]:
    if exceeded := limit_exceeded(run):
        raise _NoObservationsError(exceeded)
    printed = printed_report(run.stdout)
    uncaught = run.exit_code == 1 and "Traceback (most recent call last)" in run.stderr
    if run.exit_code < 0 or (printed is None and run.exit_code):
        raise _NoObservationsError(f"crashed: it {exit_in_words(run)}{last_words(run)}")
    if printed is None:
        line = clip(run.stdout.rstrip().rpartition("\n")[2], 100)
        seen = f"its last line is not a JSON object: `{line}`" if line else "it printed nothing"
        raise _NoObservationsError(f"observed nothing: {seen}")
    report = _typed(printed)
    all_passed = all(seen.passed for seen in report.observations)
    if report.passed != all_passed:
        said = json.dumps(report.passed)
        raise _NoObservationsError(f'printed `"passed": {said}`, against its own observations')
    if (run.exit_code == 0) != all_passed:
        said = "every check passed" if all_passed else "a check failed"
        cause = last_words(run) if uncaught else ""
        raise _NoObservationsError(f"printed that {said}, but {exit_in_words(run)}{cause}")
    # Encoding walks every value in Python, and leaves nearly every report as it is.
    text = json.dumps(printed)
    is_plain = not _NEEDS_TAGS.search(text) and _LONG_NUMBER not in text.translate(_DIGITS)
    encode = (lambda value: value) if is_plain else values.encode
    try:
        return [
            Observation(
                str(seen.check),
                encode(seen.actual),
                encode(seen.expected),
                seen.passed,
                accidents=run.accidents,
            )
            for seen in report.observations
        ]
    except values.TooLargeError as error:
        raise _NoObservationsError(f"printed a value that {error}") from error


def _typed(printed: Any) -> _Report:
    if is_too_deep(printed):
        raise _NoObservationsError(f"printed a report that {TOO_DEEP}")
    try:
        report = convert(printed, _Report)
    except RecordError as error:
        raise _NoObservationsError(f"printed a report of the wrong shape: {error}") from error
    if not report.observations:
        raise _NoObservationsError("observed nothing: its list of observations is empty")
    return report


def printed_drift(stored: StoredRun, outcome: Outcome) -> Iterator[str]:
    """Compare what a program printed with what was stored: its observations, then its `stdout`."""
    found = list(stored_drift(stored, outcome, is_encoded=False))
    if not found and stored.stdout not in (None, outcome.stdout):
        printed = StoredRun(observations=_printed(stored.stdout))
        found = [f"in `stdout`, {m}" for m in stored_drift(printed, outcome, is_encoded=False)]
    return iter(found)


def _printed(stdout: str | None) -> list[StoredObservation] | None:
    try:
        return msgspec.convert(printed_report(stdout or "") or {}, StoredRun).observations
    except (msgspec.ValidationError, UnicodeError):
        return None
