"""Whether a tree has a case's bug: the one rule for "fails as broken does"."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from faultbook.base import values
from faultbook.base.text import count
from faultbook.evidence.differences import summary
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, Observation
from faultbook.evidence.verdicts import check_name

_MAX_FINDINGS = 3
_LINE_OF_CHECK = re.compile(r'File "<check>", line (\d+)')
_HANDLED = re.compile(r"(?m)^(.*)\n\nDuring handling of the above exception")


Presence = Literal["present", "absent", "unknown"]


class Sighting(NamedTuple):
    """What one tree showed of a case's bug."""

    bug: Presence
    outcome: Outcome
    findings: list[str]  # what was seen, unless the bug is absent
    returned: list[int]  # the numbers of the checks that fail as they once did


def shows_a_bug(outcomes: Mapping[str, Outcome]) -> bool:
    """Tell whether the versions give another tree anything to be judged by."""
    broken, fixed = outcomes["broken"], outcomes["fixed"]
    return not (broken.fault or fixed.fault or broken.passed)


def judge_tree(outcomes: Mapping[str, Outcome], outcome: Outcome, label: str) -> Sighting:
    """Look at each check that broken fails. `outcome` has an observation for every check."""
    returned: dict[int, str] = {}
    moved = []
    pairs = zip(outcomes["broken"].observations, outcome.observations, strict=True)
    for index, (before, now) in enumerate(pairs):
        if before.passed or now.passed:
            continue
        name = check_name(index, now)
        if not now.is_evidence:
            moved.append(f"{label} {now.actual['value']}")
        elif role := next(_failing_alike(outcomes, index, now), None):
            returned[index + 1] = f"{label} fails {name} just as {role} does: {summary(now)}"
        else:
            moved.append(f"{label} fails {name} in a new way: {summary(now)}")
    bug: Presence = "present" if returned else "unknown" if moved else "absent"
    findings = list(dict.fromkeys(returned.values() or moved))
    if more := len(findings[_MAX_FINDINGS:]):
        findings[_MAX_FINDINGS:] = [f"and {count(more, 'more check')}"]
    return Sighting(bug, outcome, findings, list(returned))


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
