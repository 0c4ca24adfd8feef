"""Write the report for people. CI's reports quote its explanations."""

from collections.abc import Iterable, Iterator

import click

from faultbook.base.text import clip, count, safe_line, visible
from faultbook.evidence.differences import remark, summary
from faultbook.evidence.model import NOT_WATCHED, SOUND, Evidence, Result, Strength
from faultbook.evidence.notation import show, show_question
from faultbook.evidence.story import smallest_failure
from faultbook.evidence.verdicts import check_name
from faultbook.reports.tally import Tally

_MAX_SOUND_LINES = 2_000
_MAX_EXPLAINED = 100
_COLOURS = {"verified": "green", "passed": "green", "withdrawn": "blue", "drifted": "yellow"}

_WIDTH = 400
_TRACEBACK_LINES = 12
_GRADED_FAILURES = 5


def text_report(results: Iterable[Result], tally: Tally, noun: str = "record") -> Iterator[str]:
    sound = unsound = 0
    for result in tally.counting(results):
        evidence = result.evidence
        if evidence.status in SOUND:
            sound += 1
            details = list(explain_strength(evidence.strength)) if evidence.strength else []
            details += explain_left_out(evidence)
            details += explain(result) if evidence.notices else []
            if sound > _MAX_SOUND_LINES and not details and evidence.status != "passed":
                continue
        else:
            unsound += 1
            # A gradebook is the point of grading; a flood of bad records is only noise.
            if unsound > _MAX_EXPLAINED and evidence.status != "failed":
                continue
            details = explain(result)
            details += explain_strength(evidence.strength) if evidence.strength else []
        status = status_word(evidence.status, is_in_doubt=evidence.standing == NOT_WATCHED)
        # Every student's file may be called solution.py.
        name = result.path if evidence.status in ("passed", "failed") else result.id or result.path
        headline = safe_line(f"{name}  {scoreboard(evidence)}".rstrip())
        yield f"{status} {headline}\n" + "".join(f"    {line}\n" for line in details)
    if (hidden := tally.failures - tally.statuses["failed"] - _MAX_EXPLAINED) > 0:
        yield f"... and {hidden:,} more with problems; `--format json` lists them all.\n"
    yield tally.ending(noun)


def status_word(status: str, *, is_in_doubt: bool = False) -> str:
    colour = "yellow" if is_in_doubt else _COLOURS.get(status, "red")
    return click.style(f"{status:9}", colour, bold=True)


def scoreboard(evidence: Evidence) -> str:
    return "  ".join(
        f"{role} {'error' if run.fault else f'{run.score}/{len(run.observations)}'}"
        for role, run in evidence.runs.items()
    )


def explain(result: Result) -> list[str]:
    evidence = result.evidence
    return [
        safe_line(line) for line in (*result.messages, *_details(evidence), *_current(evidence))
    ]


def _current(evidence: Evidence) -> Iterator[str]:
    yield from evidence.notices
    if not (current := evidence.current) or current.state == "fixed":
        return
    if evidence.status == "regressed":
        yield from _explain_check(evidence, "current", min(current.findings) - 1)
    if current.repair:
        intact = "" if current.repair.is_altered else " It is still there, so look elsewhere."
        yield f"The fix had touched {current.repair}.{intact}"
    if current.has_moved_on or current.state == "regressed":
        yield "If that change is meant, give the case `superseded:` and the reason."


def _details(evidence: Evidence) -> Iterator[str]:
    for role in evidence.behaves_like:
        known = "broken code" if role == "broken" else role
        yield f"On these checks it behaves exactly like the known {known}."
    for role, outcome in evidence.outcomes.items():
        if outcome.fault:
            yield from _quote_stderr(outcome.stderr, f"{role} wrote:")
        elif role == "submission":
            failed = [i for i, seen in enumerate(outcome.observations) if not seen.passed]
            for index in failed[:_GRADED_FAILURES]:
                yield from _explain_check(evidence, role, index)
        elif role == "fixed" and (smallest := smallest_failure(evidence, role)) is not None:
            yield from _explain_check(evidence, role, smallest)


def _explain_check(evidence: Evidence, role: str, index: int) -> Iterator[str]:
    seen = evidence.runs[role].observations[index]
    yield f"{role}, {check_name(index, seen)}:"
    if seen.test:
        yield from _quote_stderr(seen.stderr or summary(seen), "  traceback")
        return
    if question := evidence.question(index):
        for number, line in enumerate(show_question(question).split("\n")):
            yield f"  {'' if number else 'input':10}{clip(line, _WIDTH)}"
    yield f"  expected  {clip(show(seen.expected), _WIDTH)}"
    yield f"  actual    {clip(show(seen.actual), _WIDTH)}"
    if note := remark(seen):
        yield f"  note      {note}"
    elif len(show(seen.expected)) > 30:
        yield f"  differs   {summary(seen)}"
    yield from _quote_stderr(seen.stderr, "  stderr")


def _quote_stderr(stderr: str, heading: str) -> Iterator[str]:
    if stderr.strip():
        yield heading
        for line in stderr.rstrip().split("\n")[-_TRACEBACK_LINES:]:
            yield f"  | {clip(visible(line), _WIDTH)}"


def explain_left_out(evidence: Evidence) -> list[str]:
    """Name the first of a case's tests that are no checks: one may be a slip of the pen."""
    left_out = evidence.outcomes["fixed"].left_out if "fixed" in evidence.outcomes else []
    more = [f"and {len(left_out) - 3:,} more"] if left_out[3:] else []
    return [safe_line(f"Left out: {reason}") for reason in left_out[:3]] + more


def explain_strength(strength: Strength) -> Iterator[str]:
    if not strength.mutants:
        yield "No small change could be made to the fix."
        return
    changes = count(strength.mutants, "small change")
    yield f"The checks catch {strength.caught} of {changes} to the fix."
    for survivor in strength.survivors:
        where = ", which the repair touched" if survivor.in_repair else ""
        where = f" of {survivor.path}" if survivor.path else where
        yield safe_line(f"Not told apart by the checks, at line {survivor.line}{where}:")
        yield safe_line(f"  - {clip(survivor.original.strip(), _WIDTH)}")
        yield safe_line(f"  + {clip(survivor.source.strip(), _WIDTH)}")
