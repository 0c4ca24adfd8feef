"""What the browser needs of one case, to put a reader's code to its checks."""

import base64
import json
from typing import Any

from faultbook.checking.harnesses.base import Harness
from faultbook.checking.harnesses.calls import CallHarness
from faultbook.evidence.calls import expected_of
from faultbook.evidence.model import Evidence, Outcome
from faultbook.evidence.observations import behaviour_of
from faultbook.evidence.solutions import close_gaps
from faultbook.execution.runner import Runner
from faultbook.options import Options
from faultbook.site.pages.table import state

_MAX_WITNESSES = 5
_MIN_SECONDS = 2  # a browser counts wall-clock time, on a slower Python


def trial_file(runner: Runner, harness: Harness, evidence: Evidence) -> bytes | None:
    """Write a case's trial, if it can be tried. Its calls are those that `grade` makes."""
    fixed = evidence.outcomes.get("fixed")
    calls = harness.for_trying(runner) if fixed and fixed.passed else None
    if calls is None or "broken" not in calls.versions:
        return None
    sources = {role: calls.versions[role].source for role in ("broken", "fixed")}
    known = {
        role: outcome
        for role, outcome in evidence.outcomes.items()
        if role != "fixed" and len(outcome.observations) == len(calls.checks)
    }
    limits = runner.environment
    trial = {
        **{
            role: close_gaps(text) if harness.runs_alone else text for role, text in sources.items()
        },
        "helpers": {name: base64.b64encode(data).decode() for name, data in calls.helpers.items()},
        "timeout": max(_MIN_SECONDS, min(limits.timeout, calls.timeout or limits.timeout)),
        "memory": limits.memory_mib or Options.memory,
        "checks": _checks(calls),
        "known": {role: _results(outcome) for role, outcome in known.items()},
        "witnesses": _witnesses(known["broken"]) if "broken" in known else [],
    }
    return json.dumps(trial, separators=(",", ":")).encode()


def _checks(calls: CallHarness) -> list[dict[str, Any]]:
    tree = calls.tree_of("")
    return [
        {
            "name": check.name,
            # As text, which JavaScript hands on without rounding its integers.
            "request": json.dumps(calls.job(check, tree).request),
            "expected": expected_of(check),
            "tolerance": check.tolerance,
            "exact": bool(check.exact),
        }
        for check in calls.checks
    ]


def _results(outcome: Outcome) -> dict[str, Any]:
    seen = outcome.observations
    return {"passed": [each.passed for each in seen], "behaviour": behaviour_of(seen)}


def _witnesses(broken: Outcome) -> list[int]:
    """Pick checks that broken fails without delay, to see whether a browser has the bug too."""
    marks = enumerate(map(state, broken.observations))
    return [index for index, mark in marks if mark in ("fail", "raised")][:_MAX_WITNESSES]
