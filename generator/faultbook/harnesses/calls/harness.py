"""Making a module's calls, one run for each check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from faultbook.base import values
from faultbook.base.trees import Tree
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Question
from faultbook.execution.jobs import Job, Run
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.judging import (
    calls_outcome,
    load_fault,
    observations_of,
    observe,
    without_surplus_output,
)
from faultbook.harnesses.calls.one_process import leaves_no_trace, run_in_one_process
from faultbook.harnesses.harness import Harness
from faultbook.records.model import Case, Check, Record, Role


@dataclass(frozen=True, kw_only=True)
class CallHarness(Harness):
    checks: tuple[Check, ...]
    entry: str
    setup: str | None
    may_share_process: bool = False  # among the calls of code that leaves no trace

    @classmethod
    def of(cls, record: Record, checks: Sequence[Check]) -> "CallHarness":
        exact = record.exact if isinstance(record, Case) else None
        return cls(
            timeout=record.timeout,
            checks=tuple(
                msgspec.structs.replace(
                    check,
                    name=check.name or f"Check {number}",
                    exact=exact if check.exact is None else check.exact,
                )
                for number, check in enumerate(checks, 1)
            ),
            entry=record.entry,
            setup=record.setup,
        )

    def run(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None) -> Outcome:
        jobs = [self.job(check, tree) for check in self.checks]
        if self._shares_process(tree) and (shared := run_in_one_process(runner, jobs, hash_seed)):
            return calls_outcome(self.checks, shared, fixed)
        runs: list[Run] = []
        for job in jobs:
            run = runner.run(job, hash_seed)
            runs.append(without_surplus_output(run, runs))
            if load_fault(runs[-1]):
                break
        return calls_outcome(self.checks, runs, fixed)

    def job(self, check: Check, tree: Tree) -> Job:
        """Ask for one check's call. What it expects is left out, so the code cannot learn it."""
        request = {"module": tree.module, "setup": self.setup, "entry": self.entry}
        call = {"args": _arguments(check), "code": check.call, "exact": bool(check.exact)}
        imports = {"imports": self.imports_of(tree)} if tree.module is None else {}
        return Job(
            driver="call",
            cuts_output=True,
            tree=tree,
            request=request | call | imports,
            timeout=self.timeout,
        )

    def questions(
        self, runner: Runner, versions: Mapping[Role, Tree], outcomes: Mapping[str, Outcome]
    ) -> list[Question | None]:
        return [Question(self.entry, _arguments(check), code=check.call) for check in self.checks]

    def sharing_process(self) -> "CallHarness":
        """Let a solution's calls share one process, where that cannot change what they show."""
        own_code = (self.setup or "", *(check.call or "" for check in self.checks))
        is_safe = len(self.checks) > 1 and all(map(leaves_no_trace, own_code))
        return replace(self, may_share_process=is_safe)

    def _shares_process(self, tree: Tree) -> bool:
        # A helper module would stay loaded from one call to the next.
        is_alone = tree.module is not None and len(tree.files) == 1
        return self.may_share_process and is_alone and leaves_no_trace(tree.source)

    def run_to_first_failure(self, runner: Runner, tree: Tree, fixed: Outcome) -> Outcome:
        runs: list[Run] = []
        for check, seen in zip(self.checks, observations_of(fixed), strict=False):
            runs.append(run := without_surplus_output(runner.run(self.job(check, tree)), runs))
            if load_fault(run) or not observe(check, run, seen).passed:
                break
        return calls_outcome(self.checks, runs, fixed)


def _arguments(check: Check) -> list[values.Value] | None:
    arguments: list[values.Value] | None = values.encode(values.decode(check.arguments), exact=True)
    return arguments
