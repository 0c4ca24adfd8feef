"""The report for programs: strict JSON, in ASCII."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from faultbook.evidence.model import STATUSES, Outcome, Result, Strength
from faultbook.reports.tally import Tally

FORMAT = 1


def json_report(results: Iterable[Result], tally: Tally, *, grades: bool = False) -> Iterator[str]:
    yield f'{{"format": {FORMAT},\n "records": ['
    for index, result in enumerate(tally.counting(results)):
        # CI runners obey `##[` and `##vso[` anywhere in a log. The escape reads back the same.
        text = json.dumps(_record(result), allow_nan=False).replace("##", "#\\u0023")
        yield ("," if index else "") + "\n  " + text
    statuses = (*STATUSES, "passed", "failed") if grades else STATUSES
    summary = {status: tally.statuses[status] for status in statuses}
    summary |= {"executed": tally.executed, "cached": tally.cached}
    yield f'],\n "summary": {json.dumps(summary)}}}\n'


def _record(result: Result) -> dict[str, Any]:
    evidence = result.evidence
    record = {
        "id": result.id and _text(result.id),
        "kind": result.kind,
        "path": _text(result.path),
        "status": evidence.status,
        "problems": [_text(message) for message in result.messages],
        "runs": {role: _run(role, outcome) for role, outcome in evidence.outcomes.items()},
    }
    if result.kind == "submission":
        record["behaves_like"] = evidence.behaves_like
    if evidence.strength:
        record["strength"] = _strength(evidence.strength)
    return record


def _run(role: str, outcome: Outcome) -> dict[str, Any]:
    def watched(unchanged: bool | None) -> dict[str, bool | None]:
        return {"inputs_unchanged": unchanged} if role == "submission" else {}

    return {
        "passed": outcome.passed,
        "exit_code": outcome.exit_code,
        "elapsed_ms": outcome.elapsed_ms,
        "stdout": outcome.stdout,
        "stderr": outcome.stderr,
        "isolation": outcome.isolation,
        **watched(outcome.inputs_unchanged),
        "observations": [
            {
                "check": _text(seen.check),
                "actual": seen.actual,
                "expected": seen.expected,
                "passed": seen.passed,
                **watched(seen.inputs_unchanged),
            }
            for seen in outcome.observations
        ],
    }


def _strength(strength: Strength) -> dict[str, Any]:
    survivors = [
        {"line": s.line, "source": s.source, "original": s.original, "in_repair": s.in_repair}
        for s in strength.survivors
    ]
    return {"mutants": strength.mutants, "caught": strength.caught, "survivors": survivors}


def _text(text: str) -> str:
    """Strict readers refuse a lone surrogate."""
    return text.encode("utf-8", "backslashreplace").decode()
