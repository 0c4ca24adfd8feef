"""Turn a record into files that a person can edit and run: the reverse of reading a folder."""

import datetime
import io
import posixpath
from decimal import Decimal
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.nodes import Node
from ruamel.yaml.representer import SafeRepresenter

from faultbook.base import values
from faultbook.base.values import Value
from faultbook.records.decoding import as_utf8_module, original_bytes
from faultbook.records.folder_files import CASE_FILES, is_clutter_path
from faultbook.records.model import (
    Case,
    CaseFile,
    Check,
    Record,
    Submission,
    helpers_of,
)
from faultbook.records.names import is_portable_path
from faultbook.records.problems import RecordError
from faultbook.records.yaml_text import parse_yaml

_FIRST_KEYS = ("id", "title", "abstract", "contract", "root_cause", "failed_approach", "repair")
# YAML has no way to write these, so a check that passes one is written as a `call`.
_CONSTRUCTORS = {
    "decimal": "__import__('decimal').Decimal",
    **{
        name: f"__import__('datetime').{name}.fromisoformat"
        for name in ("datetime", "date", "time")
    },
}


def unpacked_files(record: Record) -> dict[str, bytes]:
    """Make the files, by path. A case with its own checks or tests becomes a case folder."""
    helpers = helpers_of(record)
    own = _submission_files(record) if isinstance(record, Submission) else _case_files(record)
    reserved = {name.lower() for name in (*own, *CASE_FILES)}
    if clash := next((name for name in helpers if name.lower().split("/")[0] in reserved), None):
        raise RecordError(f"its helper `{clash}` has a name that the folder needs for itself")
    return own | helpers


def solution_name(submission: Submission) -> str:
    name = posixpath.basename(submission.file.replace("\\", "/"))
    return name if is_portable_path(name) and name.endswith(".py") else "solution.py"


def _submission_files(submission: Submission) -> dict[str, bytes]:
    return {solution_name(submission): original_bytes(submission.source)}  # which it may be


def _case_files(case: Case) -> dict[str, bytes]:
    sources = {f"{role}.py": as_utf8_module(text) for role, text in case.sources.items()}
    patches = {_file_of(case, name): original_bytes(patch) for name, patch in case.patches.items()}
    if case.is_program:
        return sources
    return {
        "case.yml": _dump(_case_file(case)).encode("utf-8", "backslashreplace"),
        **sources,
        **patches,
    }


def _file_of(case: Case, patch: str) -> str:
    is_taken = patch == "minimal" and "minimal.patch" in (case.files or ())
    return "minimal-2.patch" if is_taken else f"{patch}.patch"


def _case_file(case: Case) -> dict[str, Any]:
    defaults = {field.name: field.default for field in msgspec.structs.fields(CaseFile)}
    names = dict.fromkeys([*_FIRST_KEYS, *defaults])
    data = {
        name: value
        for name in names
        if name not in ("checks", "versions", "minimal_fix")
        and (value := getattr(case, name, defaults[name])) != defaults[name]
    }
    if case.repo is not None:
        data["versions"] = {r: v.commit or f"{r}.patch" for r, v in case.versions.items()}
    if case.minimal_fix:
        data["minimal_fix"] = _file_of(case, "minimal")
    if hidden := [name for name in case.files or () if is_clutter_path(name)]:
        data["include"] = hidden
    if case.calls:
        data["checks"] = [_check(check, case.entry) for check in case.calls]
    return data


def _check(check: Check, entry: str) -> dict[str, Any]:
    fields = ((f, getattr(check, f.name)) for f in msgspec.structs.fields(Check))
    data = {field.name: value for field, value in fields if value is not field.default}
    if check.arguments is not None and _needs_call(check.arguments):
        call = f"{entry}({', '.join(map(_source_of, check.arguments))})"
        data = {"call" if key in ("input", "args") else key: value for key, value in data.items()}
        data["call"] = call
    return {
        key: values.decode(value) if key in ("input", "args", "expected") else value
        for key, value in data.items()
        if (key, value) != ("tolerance", 0)
    }


def _needs_call(value: Value, is_key: bool = False) -> bool:
    """Tell whether case.yml would give this argument back as another kind of value."""
    name = values.tag_of(value)
    if name in _CONSTRUCTORS or name == "frozenset" or (name == "tuple" and not is_key):
        return True
    if (items := values.items_of(value)) is not None:
        return any(_needs_call(item, is_key or name == "set") for item in items)
    pairs = values.pairs_of(value) or ()
    return any(_needs_call(key, is_key=True) or _needs_call(item) for key, item in pairs)


def _source_of(value: Value) -> str:
    """Write an expression for an encoded argument, with no name that the code could have taken."""
    name = values.tag_of(value)
    if (items := values.items_of(value)) is not None:
        inner = ", ".join(map(_source_of, items))
        if name == "tuple":
            return f"({inner},)" if len(items) == 1 else f"({inner})"
        return f"{name}([{inner}])" if name else f"[{inner}]"
    if (pairs := values.pairs_of(value)) is not None:
        return "{" + ", ".join(f"{_source_of(k)}: {_source_of(v)}" for k, v in pairs) + "}"
    if name in _CONSTRUCTORS or name == "float":
        return f"{_CONSTRUCTORS.get(name, name)}({value['value']!r})"
    return value["value"] if name == "int" else repr(values.decode(value))


class _Representer(SafeRepresenter):
    """Writes keys in their order, text of several lines as a block, and results as data."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.sort_base_mapping_type_on_output = False

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Node:
        lines = text.split("\n")
        is_printable = all(line.isprintable() for line in lines)
        is_block = len(lines) > 1 and text[0] not in " \n" and not text.endswith("\n\n")
        style = '"' if not is_printable or (len(lines) > 1 and not is_block) else "|" * is_block
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style or None)

    def represent_as_text(self, value: object) -> Node:
        return self.represent_text(str(value))


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(frozenset, _Representer.represent_set)
for _kind in (Decimal, datetime.datetime, datetime.date, datetime.time):
    _Representer.add_representer(_kind, _Representer.represent_as_text)


def _dump(data: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width = None, 2**30
    text = io.StringIO()
    yaml.dump(data, text)
    try:
        parse_yaml(text.getvalue(), lambda _: False)
    except RecordError as error:  # such as a set within a set, or a number of 5,000 digits
        raise RecordError(f"holds a value that case.yml cannot: {error}") from error
    return text.getvalue()
