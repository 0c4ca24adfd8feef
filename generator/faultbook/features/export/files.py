"""Write an export's files, and take the cases that have become private out of older ones."""

import json
from collections.abc import Container, Iterator, Mapping
from itertools import compress
from pathlib import Path

from faultbook.base.errors import FaultbookError
from faultbook.base.writing import writing
from faultbook.checking.examining import Assignment, Extras, examine, lost_result
from faultbook.checking.session import Session
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import SOUND, Result
from faultbook.features.export import swebench
from faultbook.features.export.splits import split
from faultbook.records import limits
from faultbook.records.entries import Entry
from faultbook.records.json_text import dump_json
from faultbook.records.withholding import publishable


def export_cases(
    session: Session, folder: Path, shares: Mapping[str, float], *, as_instances: bool = False
) -> Iterator[tuple[Result, bool]]:
    """Write each public case that is sound to its part's file, as it is or for SWE-bench.

    Yields every result, with whether its case was written.
    """
    catalog, cases = session.select((), cases_only=True)
    if private := catalog.private_names():
        for path in _purge(folder, private):
            session.progress.notice(f"{path}: took out the cases that are no longer public")
    # A case that cannot be read might be a public one, so it is reported too.
    listings = [case for case in cases if case.heading.public or not case.heading.digest]
    parts = split([listing.heading for listing in listings], shares)
    if as_instances:
        wanted = list(session.each(catalog, listings, swebench.is_candidate, lambda _: True))
        listings, parts = list(compress(listings, wanted)), list(compress(parts, wanted))
        if not listings:
            raise FaultbookError(f"{session.options.records}: has no public case from a repository")
    task = swebench.export_instance if as_instances else _export_record
    paths = {name: folder / f"{name}.jsonl" for name in shares}
    with writing(paths.values()) as drafts:
        files = {name: drafts.open(path) for name, path in paths.items()}
        results = session.each(catalog, listings, task, lambda a: (lost_result(a), None))
        for (result, line), part in zip(results, parts, strict=True):
            if line:
                files[part].write(line.encode() + b"\n")
            yield result, bool(line)


def _export_record(bench: Workbench, assignment: Assignment) -> tuple[Result, str | None]:
    """Check a case, and give it as one line of JSON if it is public and sound."""
    examined = examine(bench, assignment, Extras())
    result, loaded = examined.result, examined.loaded
    if not loaded or loaded.record.visibility != "public" or result.evidence.status not in SOUND:
        return result, None
    public = publishable(loaded, examined.secrets)
    if public is not loaded:  # it must still hold without its secrets
        entry = Entry(assignment.entry.path, public.text, assignment.entry.line)
        result = examine(bench, Assignment(entry), Extras()).result
        if result.evidence.status not in SOUND:
            return result, None
    # Escapes keep U+2028 from readers that take it for a line's end, but they take more room.
    line = json.dumps(public.raw, separators=(",", ":"))
    return result, line if len(line) < limits.RECORD_SIZE else dump_json(public.raw).decode()


def _purge(folder: Path, private: Container[str]) -> Iterator[Path]:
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
