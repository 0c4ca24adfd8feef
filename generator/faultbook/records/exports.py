"""Take the cases that have become private out of an export folder's older files."""

import json
from collections.abc import Container, Iterator
from pathlib import Path

from faultbook.records.json_text import dump_json
from faultbook.records.writing import writing


def purge_exports(folder: Path, private: Container[str]) -> Iterator[Path]:
    """Remove the exported lines of the cases with these ids, and yield each file that had any."""
    for path in sorted(filter(Path.is_file, folder.glob("*.jsonl"))):
        with writing([path]) as drafts, path.open("rb") as lines:
            if not any(_exported_id(line) in private for line in lines):
                continue
            lines.seek(0)
            drafts.open(path).writelines(x for x in lines if _exported_id(x) not in private)
        yield path


def _exported_id(line: bytes) -> str:
    """Give the id in a line that an export could have written. Any other line is the user's."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return ""
    as_exported = (json.dumps(row, separators=(",", ":")).encode(), dump_json(row))
    if line.rstrip(b"\r\n") not in as_exported:
        return ""
    match row:
        case {"instance_id": str(name), "test_patch": _}:
            return name.lower()
        case {"id": str(name), "implementations": _} if row.get("visibility", "public") == "public":
            return name.lower()
    return ""
