"""A JSON record, with today's observations and hashes in place of those that it stored."""

import copy
import json
from typing import Any

from faultbook.evidence.model import Evidence, Outcome
from faultbook.evidence.programs import printed_report
from faultbook.evidence.verdicts import saved_positions
from faultbook.records.hashes import record_hash, text_hash
from faultbook.records.model import Case, Record, Submission


def sealed(record: Record, raw: dict[str, Any], evidence: Evidence) -> dict[str, Any]:
    raw = copy.deepcopy(raw)
    if isinstance(record, Case):
        _seal_case(record, raw, evidence)
        return raw | {"sha256": record_hash(raw)}
    raw["provenance"] = (raw.get("provenance") or {}) | {"sourceSha256": text_hash(record.source)}
    if outcome := evidence.outcomes.get("submission"):
        raw["checks"] = _saved_checks(record, raw.get("checks", []), outcome)
    return raw


def _seal_case(case: Case, raw: dict[str, Any], evidence: Evidence) -> None:
    for name, source in case.sources.items():
        raw["implementations"][name]["sha256"] = text_hash(source)
    if not evidence.outcomes:  # it is withdrawn
        return
    verification = raw["verification"] = raw.get("verification") or {}
    if "attempt" not in case.sources:
        verification.pop("attempt", None)
    for role, outcome in evidence.outcomes.items():
        stored = verification.get(role) or {}
        today = _stored_run(outcome, is_program=not isinstance(case.checks, list))
        if _text({key: stored.get(key) for key in today}) != _text(today):
            verification[role] = stored | today | {"elapsed_ms": outcome.elapsed_ms}
    if isinstance(case.checks, int):
        raw["checks"] = len(evidence.outcomes["fixed"].observations)
    if "verified" in raw:
        raw["verified"] = True


def _stored_run(outcome: Outcome, *, is_program: bool) -> dict[str, Any]:
    fields = ("check", "actual", "expected", "passed")
    return {
        "observations": printed_report(outcome.stdout)["observations"]
        if is_program
        else [{field: getattr(seen, field) for field in fields} for seen in outcome.observations],
        "passed": outcome.passed,
        "exit_code": outcome.exit_code,
        "stdout": outcome.stdout,
        "stderr": outcome.stderr,
    }


def _saved_checks(
    submission: Submission, saved: list[dict[str, Any]], outcome: Outcome
) -> list[dict[str, Any]]:
    """One for each check that was run. Those that were saved before keep all that they held."""
    kept = dict(zip(saved_positions(submission.checks, outcome), saved, strict=True))
    return [
        kept.get(index, {"name": seen.check}) | {"passed": seen.passed}
        for index, seen in enumerate(outcome.observations)
    ]


def _text(data: Any) -> str:
    return json.dumps(data, sort_keys=True)
