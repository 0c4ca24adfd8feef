"""What the browser needs of one case, to put a reader's code to its checks."""

import base64
import json
from typing import Any

from faultbook.base.errors import UngradableError
from faultbook.base.trees import Tree
from faultbook.checking.examining import CheckedRecord
from faultbook.checking.runnable import Needs
from faultbook.checking.solutions.rubrics import for_solutions
from faultbook.checking.subjects import OwnSources
from faultbook.config.options import Options
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import behaviour_of
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.harnesses.calls.judging import expected_of
from faultbook.harnesses.program.solutions import close_gaps
from faultbook.records.hashes import digest_of
from faultbook.records.model import Case
from faultbook.site.pages.table import state

_MAX_WITNESSES = 5
_MIN_SECONDS = 2  # a browser counts wall-clock time, on a slower Python


def trial_file(runner: Runner, checked: CheckedRecord) -> bytes | None:
    """Write a case's trial, if it can be tried. Its calls are those that `grade` makes."""
    own, evidence = checked.runnable, checked.result.evidence
    case, fixed = checked.loaded and checked.loaded.record, evidence.outcomes.get("fixed")
    if not (own and isinstance(case, Case) and fixed and fixed.passed) or own.needs != Needs():
        return None
    try:
        runnable = for_solutions(runner, case, own)
    except UngradableError:
        return None
    subject, calls = runnable.subject, runnable.harness(CallHarness)
    if not (calls and isinstance(subject, OwnSources) and "broken" in subject.sources):
        return None
    sources = {role: subject.sources[role] for role in ("broken", "fixed")}
    known = {
        role: outcome
        for role, outcome in evidence.outcomes.items()
        if role != "fixed" and len(outcome.observations) == len(calls.checks)
    }
    limits = runner.environment
    trial = {
        **{role: close_gaps(text) if case.is_program else text for role, text in sources.items()},
        "helpers": {
            name: base64.b64encode(data).decode() for name, data in subject.helpers.items()
        },
        "timeout": max(_MIN_SECONDS, min(limits.timeout, calls.timeout or limits.timeout)),
        "memory": limits.memory_mib or Options.memory,
        "checks": _checks(calls, subject.tree_of("")),
        "known": {role: _results(outcome) for role, outcome in known.items()},
        "witnesses": _witnesses(known["broken"]) if "broken" in known else [],
    }
    # A reader's draft is for this code and these checks.
    trial["version"] = digest_of(
        json.dumps([trial[key] for key in ("broken", "helpers", "checks")])
    )
    return json.dumps(trial, separators=(",", ":")).encode()


def _checks(calls: CallHarness, tree: Tree) -> list[dict[str, Any]]:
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
