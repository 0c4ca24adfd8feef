"""Read an assignment: a case folder that need hold only its checks and fixed.py."""

import re
from pathlib import Path

from faultbook.records.folders import read_folder
from faultbook.records.model import Case
from faultbook.records.names import id_fault
from faultbook.records.problems import Notify, RecordError


def read_assignment(folder: Path, encoding: str | None, notify: Notify) -> Case | str:
    """Read it as a case whose broken version is an empty file, or say why that cannot be done."""
    name = folder.resolve().name
    if id_fault(name):
        name = re.sub(r"[^A-Za-z0-9]+", "-", name)[:80].strip("-")
    name = "assignment" if id_fault(name) else name
    story = {"title": name, "contract": "Pass the checks.", "root_cause": "-", "repair": "-"}
    try:
        case, _ = read_folder(
            folder, encoding, lambda m: notify(f"{folder}/{m}"), {"id": name} | story
        )
    except RecordError as error:
        place = ":".join(str(part) for part in (error.file, error.line) if part)
        return f"is invalid: {place}: {error}" if place else f"is invalid: {error}"
    assert isinstance(case, Case)
    return case
