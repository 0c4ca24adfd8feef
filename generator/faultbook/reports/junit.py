"""Write the report for CI dashboards: one test case for each record."""

import tempfile
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from faultbook.base.text import safe_line
from faultbook.evidence.model import NOT_WATCHED, SOUND, Result
from faultbook.reports.tally import Tally
from faultbook.reports.text import explain

_ERRORS = ("invalid", "error")


def junit_report(results: Iterable[Result], tally: Tally) -> Iterator[str]:
    # The counts come first, so the cases wait on disk.
    with tempfile.TemporaryFile("w+", encoding="ascii") as cases:
        cases.writelines(map(_test_case, tally.counting(results)))
        errors = sum(tally.statuses[status] for status in _ERRORS)
        skipped = tally.statuses["withdrawn"] + tally.unwatched
        counts = (
            f'name="faultbook" tests="{tally.statuses.total()}" errors="{errors}" '
            f'failures="{tally.failures - errors}" skipped="{skipped}"'
        )
        yield '<?xml version="1.0" encoding="UTF-8"?>\n'
        yield f"<testsuites {counts}>\n<testsuite {counts}>\n"
        cases.seek(0)
        yield from cases
    yield "</testsuite>\n</testsuites>\n"


def _test_case(result: Result) -> str:
    status = result.evidence.status
    seconds = sum(outcome.elapsed_ms for outcome in result.evidence.runs.values()) / 1000
    case = ElementTree.Element(
        "testcase",
        classname=f"faultbook.{result.kind}",
        name=safe_line(result.id or result.path),
        file=safe_line(result.path),
        time=f"{seconds:.3f}",
    )
    if status == "withdrawn":
        ElementTree.SubElement(case, "skipped", message=status)
    elif result.evidence.standing == NOT_WATCHED:
        ElementTree.SubElement(case, "skipped", message=NOT_WATCHED)
    if status not in SOUND:
        lines = explain(result)
        tag = "error" if status in _ERRORS else "failure"
        ElementTree.SubElement(case, tag, type=status, message=lines[0]).text = "\n".join(lines)
    elif result.evidence.notices:
        ElementTree.SubElement(case, "system-out").text = "\n".join(explain(result))
    return ElementTree.tostring(case).decode() + "\n"
