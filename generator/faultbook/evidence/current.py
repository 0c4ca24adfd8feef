"""Judging the checkout as it is now against a case's own versions, check by check."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from faultbook import values
from faultbook.evidence.alignment import changes_between
from faultbook.evidence.differences import summary
from faultbook.evidence.model import RAISED, STOPPED, CurrentState, Observation, Outcome
from faultbook.evidence.observations import TestDetails
from faultbook.evidence.verdicts import check_name
from faultbook.execution.jobs import Accident
from faultbook.text import count

_MAX_FINDINGS = 3
_LINE_OF_CHECK = re.compile(r'File "<check>", line (\d+)')
_FAILED_IMPORT = re.compile("ImportError|ModuleNotFoundError")
_HANDLED = re.compile(r"(?m)^(.*)\n\nDuring handling of the above exception")


class Verdict(NamedTuple):
    state: CurrentState
    findings: list[str]  # what was seen, unless the bug is still fixed
    returned: list[int]  # the numbers of the checks that fail as they once did


class Lines(NamedTuple):
    """Some lines of today's file, where a fix once made a change."""

    first: int
    last: int
    is_altered: bool  # whether they no longer read as the fix left them


def shows_a_bug(outcomes: Mapping[str, Outcome]) -> bool:
    """Tell whether the versions give current anything to be judged by."""
    broken, fixed = outcomes["broken"], outcomes["fixed"]
    return not (broken.fault or fixed.fault or broken.passed)


def judge_current(outcomes: Mapping[str, Outcome], current: Outcome) -> Verdict:
    """Look at each check that broken fails. `current` has an observation for every check."""
    returned: dict[int, str] = {}
    moved = []
    pairs = zip(outcomes["broken"].observations, current.observations, strict=True)
    for index, (before, now) in enumerate(pairs):
        if before.passed or now.passed:
            continue
        name = check_name(index, now)
        if not now.is_evidence:
            moved.append(f"current {now.actual['value']}")
        elif role := next(_failing_alike(outcomes, index, now), None):
            returned[index + 1] = f"current fails {name} just as {role} does: {summary(now)}"
        else:
            moved.append(f"current fails {name} in a new way: {summary(now)}")
    state: CurrentState = "regressed" if returned else "changed" if moved else "fixed"
    findings = list(dict.fromkeys(returned.values() or moved))
    if more := len(findings[_MAX_FINDINGS:]):
        findings[_MAX_FINDINGS:] = [f"and {count(more, 'more check')}"]
    return Verdict(state, findings, list(returned))


def unobserved(check: Observation, reason: str, accidents: Sequence[Accident] = ()) -> Observation:
    """Stand in for a check that showed nothing. `reason` follows the version's name."""
    test = check.test and TestDetails(check.test.path, check.test.line, None, None, "")
    actual = values.tagged(STOPPED, reason)
    return Observation(
        check.check,
        actual,
        check.expected,
        False,
        test=test,
        is_evidence=False,
        accidents=tuple(accidents),
    )


def files_stopped_by_imports(current: Outcome) -> set[str]:
    """Name the files of the tests that showed nothing, because an import failed."""
    return {
        path
        for seen in current.observations
        if seen.test and not seen.is_evidence and _FAILED_IMPORT.search(seen.actual["value"])
        for path in (seen.check.partition("::")[0], seen.test.path)
    }


def repaired_lines(
    broken: Sequence[str], fixed: Sequence[str], current: Sequence[str]
) -> Iterator[Lines]:
    """Follow each change of a fix to where its lines are in the current file."""
    since = changes_between(fixed, current)

    def moved(index: int, *, is_end: bool) -> int:
        shift = 0
        for change in since:
            if index < change.old_start:
                break
            if index < change.old_end:
                return change.new_end - 1 if is_end else change.new_start
            shift = change.new_end - change.old_end
        return index + shift

    for _, _, start, end in changes_between(broken, fixed):
        within = [c for c in since if c.old_start <= end and start <= c.old_end]
        if start == end and within:  # it only removed lines, and others have taken their place
            first, last = within[0].new_start, within[-1].new_end - 1
        else:
            first, last = moved(start, is_end=False), moved(end - 1, is_end=True)
        first = max(1, min(first + 1, len(current)))
        yield Lines(first, max(first, last + 1), bool(within))


def _failing_alike(outcomes: Mapping[str, Outcome], index: int, now: Observation) -> Iterator[str]:
    for role in ("broken", "attempt"):
        seen = outcomes[role].observations if role in outcomes else []
        if index < len(seen) and not seen[index].passed and _is_same_failure(seen[index], now):
            yield role


def _is_same_failure(before: Observation, now: Observation) -> bool:
    if values.tag_of(before.actual) == values.tag_of(now.actual) == RAISED:
        return _exception_and_line(before) == _exception_and_line(now)
    return values.equal(before.actual, now.actual) and before.wrong_kind == now.wrong_kind


def _exception_and_line(seen: Observation) -> tuple[str, object, list[str]]:
    """Give the line of the test or the check. Those of the code move with every edit."""
    line = seen.test.failed_at if seen.test else _LINE_OF_CHECK.findall(seen.stderr)
    # `pytest.warns` says "DID NOT WARN" also when its block raised, as a removed keyword does.
    masked = _HANDLED.findall(seen.stderr) if seen.actual["value"].startswith("Failed: ") else []
    steady = [values.OBJECT_ADDRESS.sub("", text) for text in (seen.actual["value"], *masked)]
    return steady[0], line, steady[1:]
