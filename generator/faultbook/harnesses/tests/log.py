"""Judging pytest sessions by the notes that their driver left."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from faultbook.base import values
from faultbook.base.test_ids import TestId
from faultbook.base.text import clip, count
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, STOPPED, Observation, TestDetails, unobserved
from faultbook.evidence.runs import exit_in_words, limit_exceeded, outcome_of_runs
from faultbook.execution.jobs import Accident, Run
from faultbook.records import limits

PASSED = "passed"  # what a test is expected to observe
HANGS = 3  # the tests of one run may use up the time limit this often, and then the rest are left
_LEFT = f"did not run it, since {HANGS} tests had already exceeded the time limit"


class Note(msgspec.Struct, frozen=True):
    """A line of the driver's: of collection, of a test that is under way, or of one that ended."""

    collected: list[str] | None = None
    uncollected: str | None = None
    test: int = -1  # its place among the collected
    after: str | None = None  # the last phase that is over, if the test is not
    at: tuple[str, int | None] = ("", None)
    skipped: str | None = None
    may_fail: bool = False
    error: str | None = None
    message: str = ""
    sides: tuple[str, str, str] | None = None
    phase: str = "call"  # in which it failed
    place: str | None = None
    traceback: str = ""
    output: str = ""
    stopped: str | None = None  # why it never ended
    reads_clock: bool | None = None  # of the test before, where that was watched
    openers: dict[str, list[str]] = {}  # of each watched file: the modules that were running

    @property
    def exception(self) -> str:
        return f"{self.error}: {self.message}" if self.message else self.error or ""

    def covers(self, name: str) -> bool:
        """Tell whether a test lies within what could not be collected."""
        return self.uncollected in ("", ".") or TestId.parse(name).is_within(self.uncollected or "")


@dataclass
class TestLog:
    """What became of some tests, over as many sessions as it took to try them all."""

    runs: list[Run] = field(default_factory=list)
    collected: list[str] = field(default_factory=list)
    uncollected: list[Note] = field(default_factory=list)  # files and classes
    endings: dict[str, Note] = field(default_factory=dict)  # by node id
    accidents: dict[str, tuple[Accident, ...]] = field(default_factory=dict)  # by node id
    fault: str | None = None  # why pytest collected nothing
    hung: list[str] = field(default_factory=list)  # the tests that exceeded the time limit
    clockless: set[str] = field(default_factory=set)  # those that were seen to read no clock
    openers: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence["TestLog"]) -> "TestLog":
        """Join the logs of different tests. The last run is one that has the fault, if any has."""
        return cls(
            runs=[run for part in sorted(parts, key=lambda p: bool(p.fault)) for run in part.runs],
            collected=[name for part in parts for name in part.collected],
            uncollected=[note for part in parts for note in part.uncollected],
            endings={name: each for part in parts for name, each in part.endings.items()},
            accidents={name: each for part in parts for name, each in part.accidents.items()},
            fault=next((part.fault for part in reversed(parts) if part.fault), None),
            hung=[name for part in parts for name in part.hung],
            openers={path: each for part in parts for path, each in part.openers.items()},
        )

    @property
    def untried(self) -> list[str]:
        return [] if self.fault else [name for name in self.collected if name not in self.endings]

    @property
    def next_to_try(self) -> list[str]:
        """List the untried tests. Those of a function that has hung wait until no other is left."""
        suspects = {TestId.parse(name).function for name in self.hung}
        untried = self.untried
        return [name for name in untried if TestId.parse(name).function not in suspects] or untried

    def was_left(self, name: str) -> bool:
        """Tell whether the hanging tests left no time for this one."""
        return len(self.hung) >= HANGS and name not in self.endings and name in self.collected

    def add(self, run: Run) -> None:
        """Take in a session. It ends at least one more test, or else it is the log's fault."""
        notes, untried = _notes(run), self.untried
        names = next((note.collected for note in notes if note.collected is not None), None)
        self.runs.append(run)
        if names is None:
            self.fault = _start_fault(run)
            return
        if len(self.runs) == 1:
            self.collected = untried = names
            self.uncollected = [note for note in notes if note.uncollected is not None]
        latest = {names[n.test]: n for n in notes if 0 <= n.test < len(names)}
        reason = limit_exceeded(run) or f"crashed: it {exit_in_words(run)} before it answered"
        ended = {name: _cut_short(n, reason) if n.after else n for name, n in latest.items()}
        # A later test that is never set up is the first of the next session.
        if names and not ended:
            ended = {names[0]: Note(stopped=reason, phase="setup")}
        if untried and ended.keys().isdisjoint(untried):
            self.fault = f"collects other tests each time: `{clip(untried[0], 200)}` is gone"
        self.endings = ended | self.endings
        if run.limit in ("time", "wall-clock"):
            self.hung += list(ended)[-1:]
        for before, note in itertools.pairwise(notes):
            self.openers |= note.openers
            if note.reads_clock is False and 0 <= before.test < len(names):
                self.clockless.add(names[before.test])
        lines: dict[str, list[int]] = {name: [] for name in ended}
        for line, note in enumerate(notes):
            if 0 <= note.test < len(names):
                lines[names[note.test]] += [line, line + 1] if note.after else [line]
        self.accidents = {name: run.accidents_in(*lines[name]) for name in ended} | self.accidents


def tests_outcome(log: TestLog, wanted: Sequence[str], fixed: Outcome | None) -> Outcome:
    """Judge a version. Without `fixed` it is the fixed one, which decides what the checks are."""
    left_out = []
    if fixed is None:
        names = [name for name in log.collected if not log.endings.get(name, Note()).skipped]
        left_out = _left_out(log, wanted)
    else:
        names = [seen.check for seen in fixed.observations]
    tried = (name for name in names if not log.was_left(name))
    fault = log.fault or next(filter(None, (_not_evidence(log, name) for name in tried)), None)
    if not fault and not names:
        fault = f"has no test that can be a check: {'; '.join(left_out[:3])}"
    if len(names) > limits.CHECKS:
        made = count(len(names), "test")
        fault = f"collects {made}, which exceeds the limit of {limits.CHECKS:,}: name fewer"
    observations = [] if fault else observe_each(log, names)
    return msgspec.structs.replace(
        _outcome(log, observations, fault),
        stdout="",  # pytest's own has timings in it, and each failure keeps what its test printed
        stderr=_fault_details(log, names) if fault else "",
        left_out=left_out,
    )


def observe_each(log: TestLog, names: Sequence[str]) -> list[Observation]:
    """Judge each test by itself, so that one which shows nothing hides none of the others."""
    observations = []
    for name in names:
        # A later session that cannot start takes nothing from the tests that have ended.
        fault = None if name in log.endings else log.fault
        if reason := fault or _not_evidence(log, name):
            of_session = [accident for accident in log.runs[-1].accidents if accident.step != 0]
            accidents = () if log.was_left(name) else log.accidents.get(name, of_session)
            details = TestDetails(TestId.parse(name).file, None, None, None, "")
            check = Observation(name, PASSED, PASSED, True, test=details)
            observations.append(unobserved(check, reason, accidents))
        else:
            observations.append(_observe(log, name))
    return observations


def outcome_so_far(log: TestLog) -> Outcome:
    """Judge the tests that ended and were not skipped, whichever were asked for."""
    ended = [name for name, ending in log.endings.items() if not ending.skipped]
    return _outcome(log, observe_each(log, ended), log.fault)


def outcome_of_each(log: TestLog, fixed: Outcome) -> Outcome:
    """Give every check an observation. One that shows nothing keeps its place in fixed."""
    each = observe_each(log, [check.check for check in fixed.observations])
    observations = [
        seen if seen.is_evidence else unobserved(check, seen.actual["value"], seen.accidents)
        for seen, check in zip(each, fixed.observations, strict=True)
    ]
    outcome = outcome_of_runs(log.runs, observations, None)
    details = _fault_details(log, [check.check for check in fixed.observations])
    return msgspec.structs.replace(outcome, stdout="", stderr=details)


def _outcome(log: TestLog, observations: list[Observation], fault: str | None) -> Outcome:
    outcome = outcome_of_runs(log.runs, observations, fault)
    # Collecting takes long enough to be starved on any busy machine, and has no deadline.
    accidents = tuple(accident for accident in outcome.accidents if accident.step != 0)
    return msgspec.structs.replace(outcome, accidents=accidents)


def _observe(log: TestLog, name: str) -> Observation:
    ending = log.endings[name]
    actual: values.Value = PASSED
    if ending.error:
        actual = values.tagged(RAISED, ending.exception)
    elif ending.stopped:
        actual = values.tagged(STOPPED, ending.stopped)
    details = TestDetails(*ending.at, ending.place, ending.sides, ending.output, ending.may_fail)
    return Observation(
        name,
        actual,
        PASSED,
        actual == PASSED,
        stderr=ending.traceback,
        test=details,
        accidents=log.accidents[name],
    )


def passes_plainly(seen: Observation) -> bool:
    """Tell whether a test passed, and is not marked `xfail`, which frees it from having to."""
    return seen.passed and not (seen.test and seen.test.may_fail)


def _notes(run: Run) -> list[Note]:
    """Read up to the first line that is torn or forged."""
    notes = []
    for line in run.answer.splitlines():
        try:
            raw = json.loads(line)
            json.dumps(raw, ensure_ascii=False).encode()  # no lone surrogate may reach a report
            notes.append(msgspec.convert(raw, Note))
        except (ValueError, RecursionError):
            break
    return notes


def _cut_short(note: Note, reason: str) -> Note:
    """End a test whose session ended first. What it had already come to still stands."""
    if note.error or note.skipped:
        return note
    phase = "call" if note.after == "setup" else "teardown"
    return msgspec.structs.replace(note, stopped=reason, phase=phase)


def _start_fault(run: Run) -> str:
    if run.obstacle:
        return run.obstacle
    if exceeded := limit_exceeded(run):
        return f"could not collect its tests: it {exceeded}"
    said = re.findall(
        r"(?m)^(?:E +|ERROR: |INTERNALERROR> |\S+: (?=error:))?(\S*(?:Error|error:|Exception).*)",
        run.stderr,
    )
    lines = said or (run.stderr.strip() or run.stdout.strip()).splitlines()
    cause = clip(lines[-1], 300) if lines else f"it {exit_in_words(run)}"
    return f"could not start pytest: {cause}"


def _not_evidence(log: TestLog, name: str) -> str | None:
    """Say why a test shows nothing, unless it passed or failed in its own body."""
    quoted = f"`{clip(name, 200)}`"
    if log.was_left(name):
        return _LEFT
    if (ending := log.endings.get(name)) is None:
        return f"could not collect {quoted}{_collection_cause(log, name)}"
    if ending.skipped and not ending.error:
        return f"skips {quoted} ({ending.skipped}), which the fixed version runs"
    if ending.phase == "call":
        return None
    cause = clip(ending.exception, 300) if ending.error else f"it {ending.stopped}"
    return f"could not {'set up' if ending.phase == 'setup' else 'tear down'} {quoted}: {cause}"


def _left_out(log: TestLog, wanted: Sequence[str]) -> list[str]:
    found = {holder for name in log.collected for holder in TestId.parse(name).lineage}
    absent = [w for w in wanted if str(TestId.parse(w)).rstrip("/") not in found]
    inner = (note.uncollected for note in log.uncollected if note.uncollected)
    absent += [n for n in inner if n not in absent and any(map(TestId.parse(n).is_within, wanted))]
    return [f"`{clip(w, 200)}` is not collected{_collection_cause(log, w)}" for w in absent] + [
        f"`{clip(name, 200)}` is skipped ({ending.skipped.removeprefix('Skipped: ')})"
        for name, ending in log.endings.items()
        if ending.skipped
    ]


def _collection_cause(log: TestLog, name: str) -> str:
    causes = (note.error for note in log.uncollected if _hides(note, name))
    return next((f": {clip(cause, 300)}" for cause in causes if cause), "")


def _hides(note: Note, name: str) -> bool:
    return note.covers(name) or TestId.parse(note.uncollected or "").is_within(name)


def _fault_details(log: TestLog, names: Sequence[str]) -> str:
    if log.fault:
        return log.runs[-1].stderr
    unsound = [log.endings[n] for n in names if n in log.endings and _not_evidence(log, n)]
    return next((note.traceback for note in (*unsound, *log.uncollected)), "")
