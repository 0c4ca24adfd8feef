"""Telling a fix on a branch from a step of that branch's own work."""

from faultbook.checking.accidents import AccidentError
from faultbook.checking.probes.probe import Probe
from faultbook.checking.workbench import Workbench
from faultbook.evidence.timeline import Presence
from faultbook.features.capture.candidates import Candidate
from faultbook.features.capture.intent import Intent
from faultbook.features.capture.trials import Objection
from faultbook.records.model import Case


def objection_of_merge(
    bench: Workbench, case: Case, merge: Candidate, intent: Intent
) -> Objection | None:
    """Ask the commits on both sides of the merge that brought a case's fix in."""
    assert case.repo and merge.fixed
    runnable, checkout = bench.runnable(case), bench.checkout(case.repo)
    runner = bench.runner_for(runnable.needs)
    probe = Probe(runner, runnable, runnable.run_versions(runner))

    def presence(commit: str) -> Presence | None:
        seen = probe.ask(checkout.tree(commit), commit[:8])
        if accident := next((f for f in seen.findings.values() if "the machine was" in f), None):
            raise AccidentError(accident)
        return None if seen.outcome.obstacle or seen.outcome.is_accident else seen.bug

    if presence(merge.fixed) in ("present", "unknown"):
        return "unmerged", f"its tests do not pass on the merge, {merge.fixed[:8]}"
    if not intent.is_fix and presence(merge.before_fix) in ("absent", "unknown"):
        return "unmerged", f"its tests show no such bug before the merge, at {merge.before_fix[:8]}"
    return None
