"""Turning what the call driver answered into an observation.

The playground runs this module in the browser, so it needs only the standard library.
"""

import json
from typing import Any

from faultbook.base import comparison, values
from faultbook.base.text import encodable
from faultbook.base.values import Value
from faultbook.evidence.observations import RAISED, STOPPED, Observation

Answer = dict[str, Any]

_FIELD_TYPES = {"error": list, "message": str, "too_large": str, "inputs_unchanged": bool}


def read_answer(line: str) -> Answer | None:
    """Parse the driver's answer, if it is one. The code that was called may have forged it."""
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if type(answer) is not dict:
        return None
    if any(type(answer[key]) is not kind for key, kind in _FIELD_TYPES.items() if key in answer):
        return None
    if any(type(name) is not str for name in answer.get("error", ())):
        return None
    if answer.get("error") or answer.get("too_large"):
        return {key: answer[key] for key in _FIELD_TYPES if key in answer}
    return answer if "value" in answer and values.is_result(answer["value"]) else None


def observe_answer(
    answer: Answer | str,
    *,
    name: str,
    expected: Value,
    tolerance: float,
    exact: bool,
    fixed: Value,
    stderr: str,
) -> Observation:
    """Judge an answer, or the reason why there is none. `fixed` is the fixed code's result."""
    if isinstance(answer, str):
        return Observation(name, values.tagged(STOPPED, answer), expected, False, tolerance, stderr)
    actual = _actual(answer)
    passed = comparison.passes(
        answer, expected=expected, tolerance=tolerance, exact=exact, fixed=fixed
    )
    wrong_kind = None
    if not passed and values.equal(actual, expected, tolerance):
        wrong_kind = comparison.wrong_kind(actual, expected, fixed, exact)
    unchanged = answer.get("inputs_unchanged")
    return Observation(name, actual, expected, passed, tolerance, stderr, unchanged, wrong_kind)


def _actual(answer: Answer) -> Value:
    if answer.get("too_large"):
        return values.tagged(STOPPED, encodable(f"gave a value that {answer['too_large']}"))
    if answer.get("error"):
        message = answer.get("message", "")
        text = answer["error"][0] + (f": {message}" if message else "")
        return values.tagged(RAISED, encodable(text))
    return answer["value"]
