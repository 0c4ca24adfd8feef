"""Make the JSON Schemas of the three formats from the types that read them."""

from typing import Any

import msgspec

from faultbook.records.model import PROSE, Case, CaseFile, Submission

_FORMATS = {"case": Case, "case-yml": CaseFile, "submission": Submission}


def schemas() -> dict[str, dict[str, Any]]:
    """Make each schema, under its file's name."""
    found = {}
    for name, kind in _FORMATS.items():
        schema = msgspec.json.schema(kind)
        definitions = schema["$defs"]
        if kind is CaseFile:  # JSON records keep unknown fields; case.yml refuses them
            for definition in definitions.values():
                definition["additionalProperties"] = False
        if kind is not Submission:
            definitions[kind.__name__] |= _what_else_is_required(kind is CaseFile)
        found[f"{name}.schema.json"] = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            **definitions.pop(kind.__name__),
            "$defs": definitions,
        }
    return found


def _what_else_is_required(is_case_file: bool) -> dict[str, Any]:
    """Say what a case needs with and without `repo`, which the types cannot."""
    rules: dict[str, Any] = {"if": {"required": ["repo"]}, "else": {"required": list(PROSE)}}
    if is_case_file:
        rules["then"] = {"required": ["versions"]}
        rules["anyOf"] = [{"required": ["checks"]}, {"required": ["tests"]}]
    return rules
