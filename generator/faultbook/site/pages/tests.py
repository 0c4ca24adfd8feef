"""A case's pytest tests, laid out for the templates: their sources, and how they failed."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from faultbook.base.syntax import spans_in
from faultbook.base.test_ids import TestId
from faultbook.base.text import source_lines
from faultbook.checking.runnable import RunnableCase
from faultbook.evidence.differences import Part
from faultbook.evidence.diffs import Span, diff_lines
from faultbook.evidence.observations import Observation
from faultbook.records.secrets import Secrets
from faultbook.site.pages.folds import FoldedValue, fold
from faultbook.site.pages.listings import Code, DiffRow
from faultbook.site.pages.patches import anchor_for, file_url, shown_text
from faultbook.site.pages.table import Row

# Parameters can make a thousand tests of one, so only the first are shown in full.
_IN_FULL = 8
_MARKS_ONLY = 40
_NAMES_ONLY = 100
_SHORT_COMPARISON = 24  # characters, which are taken in at a glance
_MAX_SOURCES = 6
_MAX_LINES = 60
_START_LINES, _LINES_BEFORE_FAILURE = 8, 14


class TestSource(NamedTuple):
    anchor: str
    line_anchor: str  # with which those of its lines start
    name: str
    path: str
    line: int
    url: str | None
    passages: list[list[DiffRow]]  # with lines left out between them


class TestRows(NamedTuple):
    """The rows of a table of checks, by how much is shown of them."""

    in_full: list[Row]  # with every check that is not a test
    marks_only: list[Row]
    more_failing: int
    never_failing: list[Row]
    more_never_failing: int
    on_top: set[int]

    @property
    def numbers(self) -> set[int]:
        """Give those of the checks that the page has, and so can link to."""
        return {row.number for row in (*self.in_full, *self.marks_only, *self.never_failing)}


def sort_rows(rows: Sequence[Row], first: Sequence[int], also: Sequence[int]) -> TestRows:
    """Put the rows with the `first` numbers at the top. The `also` ones are shown in any case."""
    on_top = set(first)
    calls = [row for row in rows if not row.is_test]
    tests = [row for row in rows if row.is_test]
    failing = [row for row in tests if not all(seen.passed for seen in row.seen.values())]
    passing = [row for row in tests if all(seen.passed for seen in row.seen.values())]
    # One row of each function comes before a second of any.
    leading = {TestId.parse(row.name).function: row.number for row in reversed(failing)}
    failing.sort(key=lambda row: row.number not in on_top)
    chosen = sorted(
        failing, key=lambda r: (r.number not in on_top, r.number not in leading.values())
    )
    numbers = {*(row.number for row in chosen[:_IN_FULL]), *also}
    others = [row for row in failing if row.number not in numbers]
    in_full = calls + [row for row in failing if row.number in numbers]
    return TestRows(
        in_full=sorted(in_full, key=lambda row: (row.number not in on_top, row.number)),
        marks_only=others[:_MARKS_ONLY],
        more_failing=len(others[_MARKS_ONLY:]),
        never_failing=passing[:_NAMES_ONLY],
        more_never_failing=len(passing[_NAMES_ONLY:]),
        on_top=on_top,
    )


def test_sources(runnable: RunnableCase, rows: Iterable[Row], secrets: Secrets) -> list[TestSource]:
    """Cut the functions of these rows' tests out of their files."""
    files, history = runnable.subject.versions["fixed"].files, runnable.history
    failed_at: dict[tuple[str, int], set[str | None]] = {}
    for seen in (seen for row in rows for seen in row.seen.values()):
        if seen.test and seen.test.line and seen.test.path in files and not seen.test.stand_in:
            failed_at.setdefault((seen.test.path, seen.test.line), set()).add(seen.test.failed_at)
    sources: list[TestSource] = []
    for (path, line), places in list(failed_at.items())[:_MAX_SOURCES]:
        text = shown_text(path, files[path], secrets)
        name, span = next((d for d in spans_in(text) if line in d[1]), ("", None))
        if span:
            flagged = {number for number in span if f"{path}:{number}" in places}
            url = file_url(history, history.changes["fixed"].commit, path) if history else None
            passages = _passages(source_lines(text), span, flagged)
            anchor = f"test-{len(sources) + 1}"
            sources.append(
                TestSource(anchor, anchor_for("test", path), name, path, line, url, passages)
            )
    return sources


def failure_line(seen: Observation) -> FoldedValue:
    """Word a failure as pytest does. Long sides are left to `sides_of`."""
    text = str(seen.actual["value"]) if isinstance(seen.actual, dict) else str(seen.actual)
    text = text.replace("AssertionError: assert ", "assert ", 1)
    if seen.test and seen.test.sides and sides_of(seen):
        left, operator, _ = seen.test.sides
        text = text.partition(f"assert {left[:20]}")[0] + f"assert left {operator} right"
    return fold([Part(text)])


def sides_of(seen: Observation) -> tuple[FoldedValue, str, FoldedValue] | None:
    """Set the sides of a long comparison apart. If they should be equal, mark what is not."""
    if not seen.test or not seen.test.sides or len("".join(seen.test.sides)) < _SHORT_COMPARISON:
        return None
    left, operator, right = seen.test.sides
    lines = diff_lines([left], [right]) if operator == "==" else []
    spans = {line.kind: line.words for line in lines}
    return _marked(left, spans.get("removed", ())), operator, _marked(right, spans.get("added", ()))


def _marked(text: str, spans: Iterable[Span]) -> FoldedValue:
    parts, done = [], 0
    for start, end in spans:
        parts += [Part(text[done:start]), Part(text[start:end], "differs")]
        done = end
    return fold([*parts, Part(text[done:])])


def _passages(lines: list[str], span: range, flagged: set[int]) -> list[list[DiffRow]]:
    """Show a short function whole, and of a long one the start and what leads to a failure."""
    code = Code(textwrap.dedent("\n".join(lines[span.start - 1 : span.stop - 1])) + "\n")
    shown = set(span[: _MAX_LINES if len(span) <= _MAX_LINES or not flagged else _START_LINES])
    for number in sorted(flagged)[:3]:
        shown.update(range(number - _LINES_BEFORE_FAILURE, number + 4))
    passages: list[list[DiffRow]] = [[]]
    for number, tokens in zip(span, code.lines, strict=False):
        if number in shown:
            passages[-1].append(DiffRow("failed" if number in flagged else "same", number, tokens))
        elif passages[-1]:
            passages.append([])
    return passages
