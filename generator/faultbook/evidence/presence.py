"""Whether a tree has a case's bug, by what each of its checks showed there."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from faultbook.evidence.differences import summary
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation
from faultbook.evidence.timeline import Presence
from faultbook.evidence.verdicts import check_name
from faultbook.records.model import Role

Cause = Literal["code", "code or packages", "python", "environment"]

FIXED_FAILS_TOO = "so does the fixed version when it is run again, so the cause is not in the code"


class Reading(NamedTuple):
    """What one check showed of a tree."""

    seen: Observation
    fails_like: str | None = None  # the role of a version that fails it in the same way
    remark: str = ""  # why it cannot be taken at its word, or why nothing stood in for it


class Sighting(NamedTuple):
    """What one tree showed of a case's bug."""

    bug: Presence
    outcome: Outcome
    findings: dict[int, str]  # by number: the checks that show the bug, or else that cannot tell
    causes: frozenset[Cause] = frozenset()  # why they cannot
    is_spoilt: bool = False  # whether an accident that may pass touched one of its runs


def shows_a_bug(outcomes: Mapping[str, Outcome]) -> bool:
    """Tell whether the versions give another tree anything to be judged by."""
    broken, fixed = outcomes["broken"], outcomes["fixed"]
    return not (broken.fault or fixed.fault or broken.passed)


def failures_to_watch(outcomes: Mapping[str, Outcome]) -> dict[int, dict[Role, Observation]]:
    """Find the checks that broken or the attempt fails, by index, and how each fails them."""
    failures: dict[int, dict[Role, Observation]] = {}
    roles: tuple[Role, ...] = ("broken", "attempt")
    for role in roles:
        for index, seen in enumerate(outcomes[role].observations if role in outcomes else ()):
            if not seen.passed:
                failures.setdefault(index, {})[role] = seen
    return dict(sorted(failures.items()))


def judge_tree(outcome: Outcome, readings: Mapping[int, Reading], label: str) -> Sighting:
    """Judge by the readings of the watched checks. `label` names the tree in the findings."""
    findings = {
        i + 1: f"{label} {_in_words(i, r)}" for i, r in readings.items() if not r.seen.passed
    }
    returned = {n: text for n, text in findings.items() if readings[n - 1].fails_like}
    seen = [readings[i].seen if i in readings else s for i, s in enumerate(outcome.observations)]
    outcome = replace(outcome, observations=seen, exit_code=int(not all(s.passed for s in seen)))
    bug: Presence = "present" if returned else "unknown" if findings else "absent"
    return Sighting(bug, outcome, returned or findings)


def _in_words(index: int, reading: Reading) -> str:
    seen, name = reading.seen, check_name(index, reading.seen)
    if seen.test and seen.test.stand_in:
        name += f", for which its own `{seen.test.stand_in}` stands in,"
    if reading.fails_like:
        return f"fails {name} just as {reading.fails_like} does: {summary(seen)}"
    if seen.is_evidence:
        what = f"fails {name}{'' if reading.remark else ' in a new way'}: {summary(seen)}"
    else:
        what = f"gives no result for check {index + 1}: it {seen.actual['value']}"
    return f"{what}; {reading.remark}" if reading.remark else what
