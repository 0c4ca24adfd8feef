"""A JSON record, with today's observations and hashes in place of those that it stored."""

import copy
import json
import re
from typing import Any

import msgspec

from faultbook.base.redaction import REDACTED
from faultbook.checking.examining import Assignment, Extras, examine
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import SOUND, Evidence, Outcome, Result
from faultbook.evidence.verdicts import STORED_FIELDS, saved_positions
from faultbook.harnesses.program.output import printed_report
from faultbook.records import limits
from faultbook.records.hashes import record_hash, text_hash
from faultbook.records.json_text import dump_json, is_too_deep
from faultbook.records.model import Case, Submission
from faultbook.records.problems import Problem


def seal_record(bench: Workbench, assignment: Assignment) -> tuple[Result, str | None]:
    """Check a record, and give its new text if it may be sealed and that changes it."""
    examined = examine(bench, assignment, Extras(hashes=False))
    loaded, text, evidence = examined.loaded, assignment.entry.text, examined.result.evidence
    if loaded is None or text is None or evidence.status not in (*SOUND, "drifted"):
        return examined.result, None
    if isinstance(record := loaded.record, Case):
        raw = _sealed_case(record, loaded.raw, evidence)
    else:
        raw = _sealed_submission(record, loaded.raw, evidence)
    if json.dumps(raw) == json.dumps(loaded.raw):
        return examined.result, None
    text = _formatted_like(text, raw)
    if text.count(REDACTED) > loaded.text.count(REDACTED) and examined.is_masked:
        objection = "its results hold a secret, which a record must not store"
    elif len(text) >= limits.RECORD_SIZE or is_too_deep(raw):
        objection = "with its results, it would exceed the limit on size or nesting"
    else:
        return examined.result, text
    refusal = Evidence("invalid", [Problem(objection)])
    return msgspec.structs.replace(examined.result, evidence=refusal), None


def _formatted_like(text: str, raw: object) -> str:
    """Keep the indentation, so that the change is small in a diff."""
    layout = re.fullmatch(r"\s*\{\n([ \t]*+).*\n([ \t]*)\}\s*", text, re.DOTALL)
    if layout is None:
        return dump_json(raw).decode()
    indent, margin = layout[1].removeprefix(layout[2]), layout[2]
    return dump_json(raw, indent).decode().replace("\n", "\n" + margin)


def _sealed_submission(
    record: Submission, raw: dict[str, Any], evidence: Evidence
) -> dict[str, Any]:
    raw = dict(raw)
    raw["provenance"] = (raw.get("provenance") or {}) | {"sourceSha256": text_hash(record.source)}
    if outcome := evidence.outcomes.get("submission"):
        raw["checks"] = _saved_checks(record, raw.get("checks", []), outcome)
    return raw


def _sealed_case(case: Case, raw: dict[str, Any], evidence: Evidence) -> dict[str, Any]:
    raw = copy.deepcopy(raw)
    for name, source in case.sources.items():
        raw["implementations"][name]["sha256"] = text_hash(source)
    if not evidence.outcomes:  # it is withdrawn
        return raw | {"sha256": record_hash(raw)}
    verification = raw["verification"] = raw.get("verification") or {}
    if "attempt" not in case.versions:
        verification.pop("attempt", None)
    for role, outcome in evidence.outcomes.items():
        stored = verification.get(role) or {}
        today = {
            "observations": _stored_form(case, outcome),
            "passed": outcome.passed,
            "exit_code": outcome.exit_code,
            "stdout": outcome.stdout,
            "stderr": outcome.stderr,
        }
        if _text({key: stored.get(key) for key in today}) != _text(today):
            verification[role] = stored | today | {"elapsed_ms": outcome.elapsed_ms}
    if isinstance(case.checks, int):
        raw["checks"] = len(evidence.outcomes["fixed"].observations)
    if "verified" in raw:
        raw["verified"] = True
    return raw | {"sha256": record_hash(raw)}


def _stored_form(case: Case, outcome: Outcome) -> Any:
    if case.is_program:
        return printed_report(outcome.stdout)["observations"]
    return [{name: getattr(seen, name) for name in STORED_FIELDS} for seen in outcome.observations]


def _saved_checks(
    submission: Submission, saved: list[dict[str, Any]], outcome: Outcome
) -> list[dict[str, Any]]:
    """List each check that was run. Those that were saved before keep all that they held."""
    kept = dict(zip(saved_positions(submission.checks, outcome), saved, strict=True))
    return [
        kept.get(index, {"name": seen.check}) | {"passed": seen.passed}
        for index, seen in enumerate(outcome.observations)
    ]


def _text(data: Any) -> str:
    return json.dumps(data, sort_keys=True)
