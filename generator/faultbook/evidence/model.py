"""What running a record showed."""

from typing import Literal, get_args

from msgspec import Struct, structs

from faultbook.base.test_ids import TestId
from faultbook.evidence.observations import RAISED as RAISED
from faultbook.evidence.observations import STOPPED as STOPPED
from faultbook.evidence.observations import Observation as Observation
from faultbook.evidence.observations import Question as Question
from faultbook.evidence.timeline import Timeline
from faultbook.execution.jobs import Accident, Isolation
from faultbook.records.model import Kind
from faultbook.records.problems import Problem

Status = Literal[
    "verified", "drifted", "regressed", "refuted", "flaky", "error", "withdrawn", "invalid"
]
CurrentState = Literal["fixed", "regressed", "changed"]
Grade = Literal["passed", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)
NOT_WATCHED = "not watched"
STANDINGS = (STATUSES[0], NOT_WATCHED, *STATUSES[1:])  # what a pill or a badge can say
SOUND = ("verified", "withdrawn", "passed")  # these fail nothing


class Outcome(Struct, frozen=True, kw_only=True):
    """What one implementation did: one run of a program, or one call for each check."""

    observations: list[Observation]
    fault: str | None  # why there are no usable observations
    exit_code: int
    elapsed_ms: float
    slowest_ms: float  # of its runs
    stdout: str
    stderr: str
    day: str
    python: str
    isolation: Isolation
    cached: bool
    left_out: list[str] = []  # why some of the tests that a case names are not checks
    accidents: tuple[Accident, ...] = ()  # of all its runs, harmless or not
    obstacle: str | None = None  # why its tree could not be run at all
    is_accident: bool = False  # whether its fault is the machine's or the sandbox's
    own_failure: str | None = None  # beside an accident: how its code fails on any machine
    imports: frozenset[str] = frozenset()  # these two are as in a run
    functions: tuple[str, ...] = ()
    shares: tuple[int, ...] = ()  # how many observations each harness made, if there are several

    @property
    def passed(self) -> bool:
        return not self.fault and all(seen.passed for seen in self.observations)

    @property
    def score(self) -> int:
        return sum(seen.passed for seen in self.observations)

    def followed_by(self, other: "Outcome") -> "Outcome":
        """Join the outcomes of two sets of checks on one tree."""
        fault = self.fault or other.fault
        return structs.replace(
            other,
            observations=[] if fault else self.observations + other.observations,
            fault=fault,
            exit_code=self.exit_code or other.exit_code,
            elapsed_ms=round(self.elapsed_ms + other.elapsed_ms, 3),
            slowest_ms=max(self.slowest_ms, other.slowest_ms),
            stdout=self.stdout + other.stdout,
            stderr=self.stderr + other.stderr,
            day=min(self.day, other.day),
            cached=self.cached and other.cached,
            obstacle=self.obstacle or other.obstacle,
            accidents=self.accidents + other.accidents,
            imports=self.imports | other.imports,
            functions=self.functions + other.functions,
            shares=(*(self.shares or [len(self.observations)]), len(other.observations)),
        )

    @property
    def inputs_unchanged(self) -> bool | None:
        """None where no check had inputs to watch."""
        watched = {seen.inputs_unchanged for seen in self.observations} - {None}
        return all(watched) if watched else None


class Survivor(Struct, frozen=True):
    line: int
    original: str
    source: str
    in_repair: bool
    path: str | None = None  # in a repository


class Strength(Struct, frozen=True):
    mutants: int
    survivors: list[Survivor]

    @property
    def caught(self) -> int:
        return self.mutants - len(self.survivors)

    @property
    def score(self) -> float:
        return self.caught / (self.mutants or 1)  # where nothing was measured, nothing is proved


class Place(Struct, frozen=True):
    """The lines where a fix made a change, in a file named from the top of its checkout."""

    path: str
    first: int
    last: int
    is_altered: bool  # whether they no longer read as the fix left them

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Current(Struct, frozen=True, kw_only=True):
    """What the checkout does today. It is no version of the case, so nothing stores it."""

    state: CurrentState
    findings: dict[int, str]  # by number: the checks that show the bug, or else that cannot tell
    outcome: Outcome
    commit: str  # empty if the checkout could not be read
    is_dirty: bool  # whether it has uncommitted changes
    repair: Place | None = None  # where the fix was, if the bug is back
    cause: str | None = None  # what kept all its checks from telling, if one thing did
    has_moved_on: bool = False  # whether its code, and not its environment, is why it is `changed`

    @property
    def words(self) -> str:
        return {"fixed": "still fixed", "regressed": "the bug is back"}.get(self.state, NOT_WATCHED)

    @property
    def headline(self) -> str:
        place = f" at {self.commit[:7]}" if self.commit else ""
        return self.words + place + (", with uncommitted changes" if self.is_dirty else "")

    @property
    def stand_ins(self) -> dict[str, list[int]]:
        """Map each of the checkout's own tests to the checks for which it stood in."""
        found: dict[str, list[int]] = {}
        for number, seen in enumerate(self.outcome.observations, 1):
            if seen.test and seen.test.stand_in:
                found.setdefault(TestId.parse(seen.test.stand_in).function, []).append(number)
        return found


class Evidence(Struct, frozen=True):
    status: Status | Grade
    problems: list[Problem] = []
    outcomes: dict[str, Outcome] = {}  # by role, or under "submission"
    questions: list[Question | None] = []  # by check, where known
    strength: Strength | None = None
    behaves_like: list[str] = []  # the roles that a submission cannot be told from
    current: Current | None = None
    timeline: Timeline | None = None
    notices: list[str] = []  # what its author should hear, though it fails nothing
    caveats: list[str] = []  # those of them that its readers should hear too
    is_failed_by_current: bool = False  # whether its status is the checkout's doing alone

    @property
    def standing(self) -> str:
        """Give the status, unless a plain `verified` would hide that current cannot tell."""
        is_unwatched = self.current is not None and self.current.state == "changed"
        return NOT_WATCHED if is_unwatched and self.status == "verified" else self.status

    @property
    def runs(self) -> dict[str, Outcome]:
        """Give the versions' outcomes, and then current's."""
        return self.outcomes | {"current": self.current.outcome} if self.current else self.outcomes

    @property
    def executed(self) -> int:
        """Count the trees that were run anew: the versions, current, and those of the past."""
        of_the_past = self.timeline.executed if self.timeline else 0
        return sum(not outcome.cached for outcome in self.runs.values()) + of_the_past

    @property
    def cached(self) -> int:
        of_the_past = self.timeline.cached if self.timeline else 0
        return sum(outcome.cached for outcome in self.runs.values()) + of_the_past

    def question(self, index: int) -> Question | None:
        return self.questions[index] if index < len(self.questions) else None


class Result(Struct, frozen=True):
    """The evidence for one record, and where that record is."""

    id: str | None
    kind: Kind
    path: str
    line: int | None
    evidence: Evidence
    is_private: bool = False  # or the case that it answers is

    def place_of(self, problem: Problem) -> tuple[str, int | None]:
        path = f"{self.path}/{problem.file}" if problem.file else self.path
        return path, problem.line or self.line

    @property
    def messages(self) -> list[str]:
        """Each problem, with its place."""
        found = []
        for problem in self.evidence.problems:
            path, line = self.place_of(problem)
            found.append(f"{path}{f':{line}' if line else ''}: {problem.in_full}")
        return found
