"""Putting a fix's mutants to its checks."""

import ast
import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Iterator

from msgspec.structs import replace

from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import Repair, Subject
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Evidence, Outcome, Strength, Survivor
from faultbook.execution.runner import Runner
from faultbook.features.strength.mutants import MAX_MUTANTS, Mutant, mutants_of, repair_mutants
from faultbook.harnesses.program.solutions import beside_harness, beside_main
from faultbook.records.model import Case

_MUTANT_SLOWDOWN = 8
_LEAST_MUTANT_SECONDS = 0.25


def with_strength(
    bench: Workbench, case: Case, runnable: RunnableCase, evidence: Evidence
) -> Evidence:
    if not (fixed := evidence.outcomes["fixed"]).passed:
        return evidence
    runner = bench.runner_for(runnable.needs)
    return replace(evidence, strength=measure_strength(runner, case, runnable, fixed))


def measure_strength(
    runner: Runner, case: Case, runnable: RunnableCase, fixed: Outcome
) -> Strength:
    # A power of two, so that a fix which ran a little slower finds its mutants still cached.
    seconds = max(_LEAST_MUTANT_SECONDS, _MUTANT_SLOWDOWN * fixed.slowest_ms / 1000)
    timeout = min(2.0 ** math.ceil(math.log2(seconds)), case.timeout or math.inf)
    harnesses = (dataclasses.replace(each, timeout=timeout) for each in runnable.harnesses)
    hurried = dataclasses.replace(runnable, harnesses=tuple(harnesses))
    mutants, survivors = 0, []
    for repair, mutant in itertools.islice(_mutants(case, runnable.subject), MAX_MUTANTS):
        passes = hurried.passes_like(runner, runnable.subject.mutant(repair, mutant.source), fixed)
        mutants += passes is not None  # one that an accident stopped was neither caught nor missed
        if passes:
            survivors.append(
                Survivor(
                    mutant.line, mutant.original, mutant.changed, mutant.in_repair, repair.path
                )
            )
    return Strength(mutants, survivors)


def _mutants(case: Case, subject: Subject) -> Iterator[tuple[Repair, Mutant]]:
    for repair in subject.repairs():
        if repair.path:
            found = repair_mutants(repair.fixed, repair.broken)
        else:
            found = mutants_of(repair.fixed, repair.broken, functools.partial(_solution_in, case))
        yield from ((repair, mutant) for mutant in found)


def _solution_in(case: Case, module: ast.Module, repair: set[int]) -> list[ast.stmt]:
    """Pick the statements of a module that the checks are about."""
    if case.is_program:
        return beside_harness(module, set(case.entry.split(".")), repair)
    code = [case.entry, case.setup or "", *(check.call or "" for check in case.calls)]
    return beside_main(module, set(re.findall(r"\w+", " ".join(code))))
