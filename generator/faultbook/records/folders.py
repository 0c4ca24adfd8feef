"""Read a case folder into its JSON form."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from faultbook.base import values
from faultbook.base.text import clip
from faultbook.records import limits
from faultbook.records.decoding import declared_encoding, decode_patch, decode_source, decode_text
from faultbook.records.folder_files import (
    CASE_FILES,
    FOLDER_SIZE,
    folder_files,
    included,
    is_clutter_path,
    read_files,
)
from faultbook.records.json_text import TOO_DEEP, is_too_deep
from faultbook.records.misspellings import denied_excuse, nearest, refuse_unknown_keys
from faultbook.records.model import ROLES, Case, CaseFile, Record
from faultbook.records.names import COMMIT_ID, id_fault
from faultbook.records.problems import Field, Notify, RecordError
from faultbook.records.validation import convert, missing_field_error, to_record, validate_tests
from faultbook.records.yaml_text import parse_yaml

_NOT_TEXT = {"checks", "variant", "timeout", "provenance", "visibility", "withdrawn", "exact"}
_NOT_TEXT |= {"superseded", "tests", "test_data", "versions"}


def read_folder(
    folder: Path, encoding: str | None, notify: Notify, defaults: dict[str, str] | None = None
) -> tuple[Record, dict[str, Any]]:
    """Read a case. With `defaults` for the keys of case.yml, it may lack broken.py too."""
    names = folder_files(folder)
    contents = read_files(folder, (name for name in names if not is_clutter_path(name)))
    room = FOLDER_SIZE - sum(map(len, contents.values()))
    case_name = _find_file(contents, *CASE_FILES)
    if case_name is None:
        raise RecordError("holds broken.py and fixed.py, but no case.yml")
    case_text = contents.pop(case_name)
    lines: dict[Field, int] = {}
    with _locating_errors(case_name, lines):
        if len(case_text) > limits.CASE_FILE_SIZE:
            raise RecordError(f"exceeds the limit of {limits.CASE_FILE_SIZE // limits.MIB} MiB")
        text = decode_text(case_text, encoding)
        data, found_lines = parse_yaml(text, _is_text)
        lines.update(found_lines)
        data = defaults | data if defaults and isinstance(data, dict) else data
        raw = {"id": folder.resolve().name} | _as_json(data)
        if data.get("id") is None and (fault := id_fault(raw["id"])):
            raise RecordError(f"needs an `id:`, as the folder's name {fault}")
        listed = included(names, raw.pop("include", ()))
        raw |= _take_history(raw, contents)
        versions = _take_versions(raw, contents)
    if defaults and not versions and not _find_file(contents, "broken.py"):
        contents["broken.py"] = b""
    implementations = versions or _take_sources(contents, encoding)
    contents |= read_files(folder, filter(is_clutter_path, dict.fromkeys(listed)), room)
    raw |= {"prose_format": "markdown", "implementations": implementations}
    if contents:
        raw["files"] = {
            name: _read_helper(name, contents[name], encoding) for name in sorted(contents)
        }
    with _locating_errors(case_name, lines):
        if is_too_deep(raw):
            raise RecordError(TOO_DEEP)
        record = to_record(raw, lambda message: notify(f"{case_name}: {message}"))
        # JSON may use these names for fields of its own, but here they are always ours.
        assert isinstance(record, Case)
        ours = {name: raw.get(name) for name in ("tests", "environment", "superseded")}
        if errors := denied_excuse(raw, "superseded"):
            raise errors[0]
        validate_tests(record := msgspec.structs.replace(record, **ours))
        return record, raw


def skim_case_file(folder: Path, encoding: str | None) -> dict[Any, Any] | None:
    """Parse the case.yml of a folder that cannot be read whole, if even that can be done."""
    with suppress(RecordError):
        names = [name for name in folder_files(folder) if name.lower() in CASE_FILES]
        if len(names) == 1:
            [content] = read_files(folder, names, limits.CASE_FILE_SIZE).values()
            data, _ = parse_yaml(decode_text(content, encoding), _is_text)
            return {"id": folder.resolve().name} | data if isinstance(data, dict) else None
    return None


def _find_file(contents: dict[str, bytes], *spellings: str) -> str | None:
    names = [name for name in contents if name.lower() in spellings]
    if len(names) > 1:
        raise RecordError(f"holds both {names[0]} and {names[1]}; keep one")
    return names[0] if names else None


def _take_sources(contents: dict[str, bytes], encoding: str | None) -> dict[str, dict[str, str]]:
    sources: dict[str, dict[str, str]] = {}
    for role in ROLES:
        if name := _find_file(contents, f"{role}.py"):
            sources[role] = {"source": _read_source(name, contents.pop(name), encoding)}
        elif role != "attempt":
            raise RecordError(f"has no {role}.py")
    return sources


def _take_versions(raw: dict[str, Any], contents: dict[str, bytes]) -> dict[str, dict[str, str]]:
    """Turn `versions` into commits and patches. A case without `repo` has none."""
    if ("repo" in raw) != ("versions" in raw):
        raise missing_field_error({}, (), "versions" if "repo" in raw else "repo")
    if "repo" in raw and (
        name := _find_file(contents, "broken.py") or _find_file(contents, "fixed.py")
    ):
        raise RecordError(
            f"names the code, so {name} would not be run; remove one", field=("repo",)
        )
    written = {role: text for role, text in raw.pop("versions", {}).items() if text is not None}
    versions = {}
    for role, text in written.items():
        if COMMIT_ID.fullmatch(text):
            versions[role] = {"commit": text.lower()}
        elif role != "broken" and (file := text.removeprefix("./")) in contents:
            with _locating_errors(file, {}):
                versions[role] = {"patch": decode_patch(contents[file])}
        else:
            raise RecordError(_version_fault(role, text, contents), field=("versions", role))
    for text in written.values():
        contents.pop(text.removeprefix("./"), None)
    return versions


def _take_history(raw: dict[str, Any], contents: dict[str, bytes]) -> dict[str, Any]:
    """Give the JSON form of what `trace` writes."""
    history: dict[str, Any] = {}
    for key in ("origin", "minimal_fix"):
        if key in raw and "repo" not in raw:
            raise RecordError("is only for a case from a repository, with `repo`", field=(key,))
    if "origin" in raw:
        if not COMMIT_ID.fullmatch(raw["origin"]):
            raise RecordError(_no_commit_id(raw["origin"]), field=("origin",))
        history["origin"] = raw["origin"].lower()
    if "minimal_fix" in raw:
        if (file := raw["minimal_fix"].removeprefix("./")) not in contents:
            raise RecordError(_no_such_file(file, contents), field=("minimal_fix",))
        with _locating_errors(file, {}):
            history["minimal_fix"] = {"patch": decode_patch(contents[file])}
        if file not in (str(v).removeprefix("./") for v in raw.get("versions", {}).values()):
            del contents[file]
    return history


def _version_fault(role: str, text: str, contents: dict[str, bytes]) -> str:
    if role == "broken" or not text.endswith((".patch", ".diff")):
        return _no_commit_id(text)
    return _no_such_file(text, contents)


def _no_commit_id(text: str) -> str:
    return f"`{clip(text, 70)}` is not a full commit id; `git rev-parse` gives it"


def _no_such_file(text: str, contents: dict[str, bytes]) -> str:
    meant = nearest(text, contents)
    return f"the case has no file `{clip(text, 70)}`" + (
        f"; did you mean `{meant}`?" if meant else ""
    )


def _read_source(name: str, data: bytes, encoding: str | None) -> str:
    with _locating_errors(name, {}):
        return decode_source(data, encoding)


def _read_helper(name: str, data: bytes, encoding: str | None) -> str | dict[str, str]:
    """Read a module like the other code. Data keeps its bytes: they may be the very bug."""
    if name.lower().endswith(".py"):
        source = _read_source(name, data, encoding)
        if declared_encoding(source.encode(errors="replace")) == "utf-8":
            return source
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def _is_text(field: Field) -> bool:
    match field:
        case ("checks", int(), "name" | "call" | "raises") | ("aliases" | "include", int()):
            return True
        case ("tests" | "test_data", int()) | ("versions", _):
            return True
        case (name,):
            return name not in _NOT_TEXT
    return False


def _as_json(data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise RecordError("must hold keys such as `title:` and `checks:`", line=1)
    refuse_unknown_keys(data)
    data = data | {k: [data[k]] for k in ("tests", "test_data") if isinstance(data.get(k), str)}
    written = convert(data, CaseFile)
    if not written.checks and not written.tests:
        raise missing_field_error(data, (), "tests" if written.repo else "checks")
    return {key: values.encode(v, exact=True) for key, v in data.items() if v is not None} | {
        "visibility": values.encode(data.get("visibility", "public"))
    }


@contextmanager
def _locating_errors(file: str, lines: dict[Field, int]) -> Iterator[None]:
    try:
        yield
    except RecordError as first:
        for error in (first, *first.others):
            error.file = error.file or file
            places = (error.field[:end] for end in range(len(error.field), 0, -1))
            error.line = error.line or next((lines[p] for p in places if p in lines), None)
        raise
