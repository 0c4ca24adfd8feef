"""The tasks that the pool hands to its workers. Each gives back only what its command needs."""

import json
import re

import msgspec

from faultbook.checking import grading
from faultbook.checking.examining import WORKER_DIED, Assignment, Extras, examine
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import SOUND, Evidence, Result
from faultbook.evidence.sealing import sealed_case, sealed_submission
from faultbook.records import limits
from faultbook.records.catalog import Heading, heading_of
from faultbook.records.entries import Entry
from faultbook.records.json_text import dump_json, is_too_deep
from faultbook.records.model import Case
from faultbook.records.problems import Problem
from faultbook.records.withholding import publishable
from faultbook.redaction import REDACTED


def read_heading(_: Workbench, item: Entry | Heading) -> Heading:
    """Read an entry's heading. One that is known passes through, to keep its place in order."""
    return item if isinstance(item, Heading) else heading_of(item)


def check(bench: Workbench, assignment: Assignment, *, extras: Extras) -> Result:
    return examine(bench, assignment, extras).result


def grade(bench: Workbench, path: str, *, rubric: grading.Rubric) -> tuple[Result, str | None]:
    return grading.grade_file(bench, rubric, path)


def lost_file(path: str) -> tuple[Result, None]:
    return grading.graded(path, Evidence("error", [WORKER_DIED])), None


def export(bench: Workbench, assignment: Assignment) -> tuple[Result, str | None]:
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


def seal(bench: Workbench, assignment: Assignment) -> tuple[Result, str | None]:
    """Check a record, and give its new text if it may be sealed and that changes it."""
    examined = examine(bench, assignment, Extras(hashes=False))
    loaded, text, evidence = examined.loaded, assignment.entry.text, examined.result.evidence
    if loaded is None or text is None or evidence.status not in (*SOUND, "drifted"):
        return examined.result, None
    if isinstance(record := loaded.record, Case):
        stored_form = examined.harness.stored_form if examined.harness else None
        raw = sealed_case(record, loaded.raw, evidence, stored_form)
    else:
        raw = sealed_submission(record, loaded.raw, evidence)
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
