"""Putting a case's `origin` and `minimal_fix` to the test."""

from faultbook.base.text import clip
from faultbook.checking.accidents import AccidentError
from faultbook.checking.probes.commits import CommitProbe
from faultbook.evidence.timeline import Origin
from faultbook.features.tracing.minimising import Trimmer
from faultbook.features.tracing.origins import answer_of, judged, shows_each_time
from faultbook.records.model import Case
from faultbook.repositories.ancestry import is_ancestor
from faultbook.repositories.hunks import Hunk
from faultbook.repositories.model import PatchError


class ContradictionError(Exception):
    """A run, or git, says otherwise than the case."""


def confirmed_origin(probe: CommitProbe, case: Case) -> Origin | None:
    """Raises `ContradictionError`, `RepositoryError`, or `AccidentError` if no run can tell."""
    if case.origin is None:
        return None
    checkout = probe.checkout
    commit = checkout.commit(case.origin).id
    is_older = is_ancestor(checkout.git, commit, probe.history.broken.id)
    if not is_older and not checkout.is_shallow:
        raise ContradictionError(f"{commit[:8]} is no ancestor of the broken version")
    answer, setting = answer_of(probe, commit)
    if answer.bug == "absent" and not shows_each_time(probe, commit, setting, "absent"):
        raise AccidentError(f"{commit[:8]} passes in some runs, and not in others")
    if answer.bug == "absent":
        raise ContradictionError(f"the checks pass on {commit[:8]}, so it lacks the bug")
    if answer.bug == "unknown":
        raise AccidentError(f"{commit[:8]} {answer.finding}")
    return judged(probe, commit, answer)


def confirmed_hunks(probe: CommitProbe, case: Case) -> list[Hunk] | None:
    """Give the hunks that the checks need, if that is known. Raises as `confirmed_origin` does."""
    if case.minimal_fix is None:
        return _all_if_needed(Trimmer(probe)) if case.origin else None
    if (made := hunks_made_by(probe, case.minimal_fix.patch)) is None:
        raise ContradictionError("it does not apply, or is not made of the fix's own hunks")
    trimmer = Trimmer(probe)
    if not trimmer.suffice(made):
        raise ContradictionError("a check fails with these hunks alone")
    if spare := next(trimmer.spare_among(made), None):
        place = clip(spare.path, 200) + ("" if spare.new is None else f":{spare.new.start + 1}")
        raise ContradictionError(f"the checks pass without its hunk at `{place}`")
    return made


def hunks_made_by(probe: CommitProbe, patch: str) -> list[Hunk] | None:
    """Find which of the fix's hunks a patch has. None if it has anything else."""
    hunks = probe.history.hunks
    try:
        return hunks.made_in(probe.checkout.patched(hunks.before, patch))
    except PatchError:
        return None


def _all_if_needed(trimmer: Trimmer) -> list[Hunk] | None:
    """See whether every hunk is needed, as it is where `trace` wrote no `minimal_fix`."""
    chosen = trimmer.whole()
    return None if any(trimmer.spare_among(chosen)) else chosen
