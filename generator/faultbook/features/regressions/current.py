"""Putting a case's checks to its repository's checkout."""

from collections.abc import Mapping

from msgspec.structs import replace

from faultbook.base.text import count
from faultbook.checking.probes.probe import Probe
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.uncompiled import uncompiled
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Current, CurrentState, Evidence, Outcome, Status
from faultbook.evidence.observations import unobserved
from faultbook.evidence.presence import shows_a_bug
from faultbook.evidence.timeline import Presence
from faultbook.features.regressions.faults import environment_fault, has_moved_on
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
_MAX_FINDINGS = 3
_OUTRANKED = ("verified", "drifted")  # by a regression, or a checkout that cannot be run


def with_current(
    bench: Workbench, case: Case, runnable: RunnableCase, evidence: Evidence, repeat: int = 1
) -> Evidence:
    """Add what the checkout does, if the case watches one."""
    history, outcomes = runnable.history, evidence.outcomes
    if not history or not history.repository.watch or case.superseded or not shows_a_bug(outcomes):
        return evidence
    try:
        current, fault = _ask_checkout(bench, runnable, outcomes, repeat)
    except RepositoryError as error:
        current, fault = _unread(outcomes["fixed"], error), None
    messages = _messages(current)
    if (fault or current.state == "regressed") and evidence.status in _OUTRANKED:
        status: Status = "error" if fault else "regressed"
        return replace(
            evidence,
            current=current,
            status=status,
            problems=[*map(Problem, messages)],
            is_failed_by_current=True,
        )
    notices = [notice for notice in evidence.notices if notice != current.cause]
    return replace(evidence, current=current, notices=notices + messages)


def _ask_checkout(
    bench: Workbench, runnable: RunnableCase, outcomes: Mapping[str, Outcome], repeat: int
) -> tuple[Current, str | None]:
    """Give what the checkout showed, and its fault if it cannot be run at all."""
    history, runner = runnable.history, bench.runner_for(runnable.needs)
    assert history
    probe, snapshot = (
        Probe(runner, runnable, outcomes),
        bench.checkout(history.repository.name).snapshot,
    )
    rounds = [probe.ask(snapshot.tree, "current", seed) for seed in range(repeat)]
    bug, outcome, findings, *_ = min(rounds, key=lambda each: list(STATES).index(each.bug))
    fault = environment_fault(history, snapshot.tree, outcome) if bug == "unknown" else None
    cause = uncompiled(runner, history) if bug == "absent" else fault
    current = Current(
        state="changed" if cause else STATES[bug],
        findings=findings,
        outcome=outcome,
        commit=snapshot.head.id,
        is_dirty=snapshot.is_dirty,
        repair=place_of_repair(history, snapshot.tree) if bug == "present" else None,
        cause=cause,
        has_moved_on=bug == "unknown" and not cause and has_moved_on(history, findings.values()),
    )
    return current, fault


def _unread(fixed: Outcome, error: RepositoryError) -> Current:
    checks = [unobserved(check, "was not run") for check in fixed.observations]
    return Current(
        state="changed",
        findings={},
        outcome=replace(
            fixed, observations=checks, exit_code=1, elapsed_ms=0, stdout="", stderr=""
        ),
        commit="",
        is_dirty=False,
        cause=f"current was not run: {error}. With `watch: false`, it is not tried.",
    )


def _messages(current: Current) -> list[str]:
    lines = [current.cause] if current.cause else list(current.findings.values())
    if more := len(lines[_MAX_FINDINGS:]):
        lines[_MAX_FINDINGS:] = [f"and {count(more, 'more check')}"]
    return [f"{current.headline}: {line}" for line in lines[:1]] + lines[1:]
