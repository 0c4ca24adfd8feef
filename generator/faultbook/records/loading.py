"""Parse an entry into a typed record, or say why it holds none."""

import base64
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from faultbook.records import limits
from faultbook.records.entries import Entry
from faultbook.records.folder_files import case_file_text, passed_over
from faultbook.records.folders import read_folder, skim_case_file
from faultbook.records.json_text import TOO_LARGE, dump_json, parse_json
from faultbook.records.misspellings import nearest
from faultbook.records.model import Kind, Record
from faultbook.records.names import id_fault
from faultbook.records.problems import Notify, Problem, RecordError
from faultbook.records.validation import to_record

_SAYS_PRIVATE = re.compile(r"""(?i)\bprivate\b|\b(hidden|public|visib\w+)["']?\s*:(?!\W*public)""")


@dataclass(frozen=True)
class Loaded:
    record: Record
    raw: dict[str, Any]  # with its unknown fields
    text: str  # its JSON form
    passed_over: dict[str, bytes] = field(default_factory=dict)  # never to be published


@dataclass(frozen=True)
class Unreadable:
    problem: Problem
    id: str | None = None
    kind: Kind = "case"
    more_problems: tuple[Problem, ...] = ()
    names: tuple[str, ...] = ()  # its id and aliases, or none unless all of them are certain
    is_private: bool = False  # whether its text seems to say so
    case: str | None = None  # that it answers, if it is a submission


def load(entry: Entry, notify: Notify = lambda _: None) -> Loaded | Unreadable:
    """Parse an entry without verifying its hashes, since `seal` reads stale ones."""
    if entry.problem:
        return Unreadable(entry.problem)
    raw = None
    try:
        if entry.text is None:
            return _load_folder(entry, lambda m: notify(os.path.join(entry.path, m)))
        raw = parse_json(entry.text, entry.line or 1)
        place = f"{entry.path}:{entry.line}" if entry.line else entry.path
        return Loaded(to_record(raw, lambda m: notify(f"{place}: {m}")), raw, entry.text)
    except RecordError as first:
        for error in (first, *first.others):
            error.line = error.line or entry.line
        fields = raw if isinstance(raw, dict) else {}
        skimmed = fields
        if entry.text is None:
            skimmed = skim_case_file(Path(entry.path), entry.encoding) or {}
        return Unreadable(
            first.problem,
            fields["id"] if _is_id(fields.get("id")) else None,
            "submission" if fields.get("kind") == "submission" else "case",
            tuple(error.problem for error in first.others),
            _names(skimmed),
            _SAYS_PRIVATE.search(entry.text or case_file_text(Path(entry.path))) is not None,
            fields["case"] if _is_id(fields.get("case")) else None,
        )


def _load_folder(entry: Entry, notify: Notify) -> Loaded:
    """Read a folder into a JSON form that is small enough to be read back."""
    folder = Path(entry.path)
    record, raw = read_folder(folder, entry.encoding, notify)
    if len(text := json.dumps(raw)) > limits.RECORD_SIZE:
        text = dump_json(raw).decode()  # without escapes, which take six times the room
    if len(text) > limits.RECORD_SIZE and "files" in raw:
        raw["files"] = {name: _shortest(content) for name, content in raw["files"].items()}
        record, text = to_record(raw), dump_json(raw).decode()
    if len(text) > limits.RECORD_SIZE:
        raise RecordError(f"as JSON, it {TOO_LARGE}")
    return Loaded(record, raw, text, passed_over(folder, raw.get("files", ())))


def _shortest(content: str | dict[str, str]) -> str | dict[str, str]:
    """Choose base64 for text that is mostly control characters, which JSON has to escape."""
    if isinstance(content, dict):
        return content
    packed = base64.b64encode(content.encode()).decode()
    return {"base64": packed} if len(packed) < len(dump_json(content)) else content


def _names(fields: dict[Any, Any]) -> tuple[str, ...]:
    aliases = fields.get("aliases") or []
    keys = {str(key) for key in fields} - {"id", "aliases"}
    if not isinstance(aliases, list) or any(nearest(key, ("id", "aliases")) for key in keys):
        return ()
    names = (fields.get("id"), *aliases)
    return tuple(map(str, names)) if all(map(_is_id, names)) else ()


def _is_id(name: Any) -> bool:
    return isinstance(name, str) and not id_fault(name)
