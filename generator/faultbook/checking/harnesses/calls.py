"""Checking a module by calls, one run for each check."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from faultbook import values
from faultbook.checking.harnesses.base import Harness
from faultbook.checking.harnesses.one_process import run_in_one_process
from faultbook.evidence.calls import (
    calls_outcome,
    load_fault,
    observations_of,
    observe,
    without_surplus_output,
)
from faultbook.evidence.model import Outcome, Question
from faultbook.evidence.side_effects import leaves_no_trace
from faultbook.evidence.solutions import beside_main
from faultbook.execution.jobs import Job, Run
from faultbook.execution.runner import Runner
from faultbook.records.model import Case, Check, Record, Role, file_bytes
from faultbook.trees import Tree


@dataclass(frozen=True, kw_only=True)
class CallHarness(Harness):
    entry: str
    setup: str | None
    helpers: dict[str, bytes]
    may_share_process: bool = False  # among the calls of code that leaves no trace

    @classmethod
    def of(
        cls, record: Record, checks: Sequence[Check], sources: Mapping[Role, str] = {}
    ) -> "CallHarness":
        helpers = {name: file_bytes(content) for name, content in (record.files or {}).items()}
        exact = record.exact if isinstance(record, Case) else None
        return cls(
            versions={r: Tree.of_source(f"{r}.py", text, helpers) for r, text in sources.items()},
            timeout=record.timeout,
            environment=record.environment if isinstance(record, Case) else None,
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
            helpers=helpers,
        )

    def run_once(
        self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None
    ) -> Outcome:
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
        imports = {"imports": self.imports_of(tree)} if self.history else {}
        return Job(
            driver="call",
            cuts_output=True,
            tree=tree,
            request=request | call | imports,
            timeout=self.timeout,
        )

    def questions(self, runner: Runner, outcomes: Mapping[str, Outcome]) -> list[Question | None]:
        return [Question(self.entry, _arguments(check), code=check.call) for check in self.checks]

    def solution_in(self, module: ast.Module, repair: set[int]) -> list[ast.stmt]:
        code = [self.entry, self.setup or "", *(check.call or "" for check in self.checks)]
        return beside_main(module, set(re.findall(r"\w+", " ".join(code))))

    def tree_of(self, source: str, name: str = "solution") -> Tree:
        return Tree.of_source(f"{name}.py", source, self.helpers)

    def for_grading(self, runner: Runner) -> "CallHarness":
        own_code = (self.setup or "", *(check.call or "" for check in self.checks))
        is_safe = len(self.checks) > 1 and all(map(leaves_no_trace, own_code))
        return replace(self, may_share_process=is_safe)

    def _shares_process(self, tree: Tree) -> bool:
        # A helper module would stay loaded from one call to the next.
        is_alone = tree.module is not None and len(tree.files) == 1
        return self.may_share_process and is_alone and leaves_no_trace(tree.source)

    def for_trying(self, runner: Runner) -> "CallHarness | None":
        return None if self.history or self.environment else self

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
