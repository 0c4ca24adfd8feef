"""Putting a case's checks to its repository's checkout."""

from msgspec.structs import replace

from faultbook.checking.probes import Probe
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.uncompiled import uncompiled
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Current, CurrentState, Evidence, Status
from faultbook.evidence.presence import Presence, shows_a_bug
from faultbook.features.regressions.faults import environment_fault
from faultbook.features.regressions.places import place_of_repair
from faultbook.records.model import Case
from faultbook.records.problems import Problem
from faultbook.repositories.model import RepositoryError

# The worst first. Of several rounds it counts, since a bug may show under only one hash seed.
STATES: dict[Presence, CurrentState] = {
    "present": "regressed",
    "unknown": "changed",
    "absent": "fixed",
}
_OUTRANKED = ("verified", "drifted")  # by a regression, or a checkout that cannot be run


def with_current(
    bench: Workbench, case: Case, runnable: RunnableCase, evidence: Evidence, repeat: int = 1
) -> Evidence:
    """Add what the checkout does, if the case watches one."""
    history, outcomes = runnable.history, evidence.outcomes
    if not history or not history.repository.watch or case.superseded or not shows_a_bug(outcomes):
        return evidence
    runner = bench.runner_for(runnable.needs)
    probe = Probe(runner, runnable, outcomes)
    try:
        snapshot = bench.checkout(history.repository.name).snapshot
        rounds = [probe.ask(snapshot.tree, "current", seed) for seed in range(repeat)]
    except RepositoryError as error:
        notice = f"current was not run: {error}. With `watch: false`, it is not tried."
        return replace(evidence, notices=[*evidence.notices, notice])
    worst = min(rounds, key=lambda sighting: list(STATES).index(sighting.bug))
    fault = (
        environment_fault(history, snapshot.tree, worst.outcome) if worst.bug == "unknown" else None
    )
    if doubt := fault or (worst.bug == "absent" and uncompiled(runner, history)):
        worst = worst._replace(bug="unknown", findings=[doubt])
    current = Current(
        state=STATES[worst.bug],
        findings=worst.findings,
        returned=worst.returned,
        outcome=worst.outcome,
        commit=snapshot.head.id,
        is_dirty=snapshot.is_dirty,
        repair=place_of_repair(history, snapshot.tree) if worst.bug == "present" else None,
        has_result=not (doubt or worst.outcome.is_accident),
    )
    messages = [f"{current.headline}: {finding}" for finding in current.findings[:1]]
    messages += current.findings[1:]
    if (fault or current.state == "regressed") and evidence.status in _OUTRANKED:
        status: Status = "error" if fault else "regressed"
        return replace(
            evidence,
            current=current,
            status=status,
            problems=[*map(Problem, messages)],
            is_failed_by_current=True,
        )
    notices = [notice for notice in evidence.notices if notice != doubt]
    return replace(evidence, current=current, notices=notices + messages)
