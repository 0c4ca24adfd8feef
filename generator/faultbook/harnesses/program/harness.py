"""Running a whole program, and tracing the calls that its checks make."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import UNSET

from faultbook.base import values
from faultbook.base.errors import UngradableError
from faultbook.base.trees import Tree
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation, Question
from faultbook.evidence.story import same_checks
from faultbook.evidence.verdicts import check_name
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Job
from faultbook.execution.runner import Runner
from faultbook.harnesses.harness import Harness
from faultbook.harnesses.program.inputs import TracedCall, entry_span, outside_entry, paired_calls
from faultbook.harnesses.program.output import program_outcome
from faultbook.records.model import Check, Role


@dataclass(frozen=True, kw_only=True)
class ProgramHarness(Harness):
    entry: str

    def run(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None) -> Outcome:
        return program_outcome(runner.run(program_job(tree, self.timeout), hash_seed))

    def questions(
        self, runner: Runner, versions: Mapping[Role, Tree], outcomes: Mapping[str, Outcome]
    ) -> list[Question | None]:
        """Trace each check's input, and keep those that all the programs certainly shared."""
        usable = [(t, outcomes[r]) for r, t in versions.items() if not outcomes[r].fault]
        if not all(same_checks(outcome, usable[0][1]) for _, outcome in usable):
            return []
        # Programs that differ only within the entry function call it alike, so one stands for all:
        # the last, since grading and the playground need the trace of fixed anyway.
        distinct = {outside_entry(t.source, self.entry): (t, o) for t, o in usable}
        traces = [self._trace(runner, tree, outcome) for tree, outcome in distinct.values()]
        return [_agreed(self.entry, calls) for calls in zip(*traces, strict=True)]

    def as_checks(self, runner: Runner, tree: Tree, fixed: Outcome) -> list[Check]:
        """Turn the fixed program's calls into checks, since a solution must not judge itself."""
        calls, checks = self._trace(runner, tree, fixed), []
        for index, (seen, call) in enumerate(zip(fixed.observations, calls, strict=True)):
            name = check_name(index, seen)
            if call is None:
                raise UngradableError(f"{name} is not one call of `{self.entry}` with plain data")
            if call.kwargs:
                raise UngradableError(f"{name} passes keyword arguments")
            checks.append(_check(seen, call))
        return checks

    def _trace(self, runner: Runner, tree: Tree, judged: Outcome) -> list[TracedCall | None]:
        if not entry_span(tree.source, self.entry):
            return [None] * len(judged.observations)
        return paired_calls(judged, runner.run(program_job(tree, self.timeout, self.entry)))


def program_job(tree: Tree, timeout: float | None = None, trace: str | None = None) -> Job:
    """Ask for a run of the program, which notes the calls of the function `trace`."""
    return Job(
        driver="program",
        tree=tree,
        request={"module": tree.module, "trace": trace},
        timeout=timeout,
        folder=layout.CODE,
        script=None if trace else tree.module,
    )


def _agreed(entry: str, calls: tuple[TracedCall | None, ...]) -> Question | None:
    first, *others = calls
    if first and all(
        other and values.equal([other.args, other.kwargs], [first.args, first.kwargs])
        for other in others
    ):
        return Question(entry, first.args, first.kwargs)
    return None


def _check(seen: Observation, call: TracedCall) -> Check:
    if call.raised:
        return Check(name=seen.check, args=call.args, raises=call.raised)
    # The value as it was returned has what printing loses, such as integer keys.
    is_exact = call.result is not UNSET and values.equal(seen.actual, seen.expected)
    return Check(
        name=seen.check, args=call.args, expected=call.result if is_exact else seen.expected
    )
