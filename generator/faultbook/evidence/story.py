"""What a reader should be told first about a case's runs."""

import re
from typing import NamedTuple

from faultbook.base import values
from faultbook.evidence.model import Evidence, Outcome
from faultbook.evidence.notation import show, show_question
from faultbook.evidence.observations import RAISED, Observation

_NOTHING = r"(True|False|None|0|1)"
_VAGUE = re.compile(
    rf"(AssertionError|Failed)(: (assert (not )?{_NOTHING}( (is|is not|==|!=) (True|False|None))?"
    rf"|{_NOTHING} (is not (true|false|True|False|None)|!= (True|False))|unexpectedly None))?"
)


class AttemptEffect(NamedTuple):
    """What the attempt did to each check that it or broken fails. Checks count from 1."""

    mended: list[int]
    left: list[int]
    broke: list[int]


def same_checks(left: Outcome, right: Outcome) -> bool:
    """Tell whether both made checks of the same names, in the same order."""
    return [seen.check for seen in left.observations] == [seen.check for seen in right.observations]


def smallest_failure(evidence: Evidence, role: str) -> int | None:
    """Find the failed check that tells most in least reading, with an input if possible."""
    outcome = evidence.outcomes.get(role)
    sizes = []
    for index, seen in enumerate(outcome.observations if outcome else ()):
        if seen.is_evidence and not seen.passed:
            question = evidence.question(index)
            text = (show_question(question) if question else "") + show(seen.expected)
            sizes.append(
                (question is None, _says_nothing(seen), len(text + show(seen.actual)), index)
            )
    return min(sizes)[-1] if sizes else None


def _says_nothing(seen: Observation) -> bool:
    """Tell whether a test's failure has no value in it, as `assert False` has none."""
    if not seen.test or values.tag_of(seen.actual) != RAISED:
        return False
    return bool(_VAGUE.fullmatch(seen.actual["value"].partition("\n")[0].strip()))


def attempt_effect(evidence: Evidence) -> AttemptEffect | None:
    """Compare the attempt with broken, if both ran the same checks."""
    broken, attempt = evidence.outcomes.get("broken"), evidence.outcomes.get("attempt")
    if not broken or not attempt or broken.fault or not same_checks(broken, attempt):
        return None
    effect = AttemptEffect([], [], [])
    pairs = zip(broken.observations, attempt.observations, strict=True)
    for number, (before, after) in enumerate(pairs, 1):
        if not (before.is_evidence and after.is_evidence):
            continue
        if not before.passed:
            (effect.mended if after.passed else effect.left).append(number)
        elif not after.passed:
            effect.broke.append(number)
    return effect
