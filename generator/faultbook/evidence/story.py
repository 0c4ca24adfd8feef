"""What a reader should be told first about a case's runs."""

from typing import NamedTuple

from faultbook.evidence.model import Evidence, Outcome
from faultbook.evidence.notation import show, show_question


class AttemptEffect(NamedTuple):
    """What the attempt did to each check that it or broken fails. Checks count from 1."""

    mended: list[int]
    left: list[int]
    broke: list[int]


def same_checks(left: Outcome, right: Outcome) -> bool:
    """Tell whether both made checks of the same names, in the same order."""
    return [seen.check for seen in left.observations] == [seen.check for seen in right.observations]


def smallest_failure(evidence: Evidence, role: str) -> int | None:
    """Find the index of the failed check that takes least reading, with an input if possible."""
    outcome = evidence.outcomes.get(role)
    sizes = []
    for index, seen in enumerate(outcome.observations if outcome else ()):
        if seen.is_evidence and not seen.passed:
            question = evidence.question(index)
            text = (show_question(question) if question else "") + show(seen.expected)
            sizes.append((question is None, len(text + show(seen.actual)), index))
    return min(sizes)[2] if sizes else None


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
