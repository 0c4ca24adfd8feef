"""Making all of a module's calls in one run, since starting a run costs more than most calls."""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from faultbook.base.syntax import parse
from faultbook.execution.guest.calls import END_OF_CALL
from faultbook.execution.jobs import Job, Run
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.judging import load_fault

_MAX_OUTPUT = 100_000  # well below where it would be cut

# Not decimal, random, sys, os and the like, which keep settings or reach outside.
_STATELESS_MODULES = frozenset(
    (
        *("__future__", "abc", "array", "base64", "bisect", "cmath", "collections", "copy"),
        *("dataclasses", "datetime", "difflib", "enum", "fractions", "functools", "hashlib"),
        *("heapq", "itertools", "json", "math", "numbers", "operator", "re", "statistics"),
        *("string", "struct", "textwrap", "typing", "unicodedata"),
    )
)
_REACHING_OUT = {"__builtins__", "__import__", "__del__", "__globals__", "breakpoint", "delattr"}
_REACHING_OUT |= {"eval", "exec", "exit", "globals", "help", "input", "open", "quit", "register"}
_REACHING_OUT |= {"setattr", "vars"}


def run_in_one_process(runner: Runner, jobs: Sequence[Job], hash_seed: int) -> list[Run] | None:
    """Give the run that each job would have had, or None after anything but an orderly end.

    The calls share the limits of one, so a limit that is exceeded here says nothing of any.
    """
    request = {"calls": [job.request for job in jobs]}
    run = runner.run(replace(jobs[0], driver="calls", request=request), hash_seed)
    if run.limit or run.exit_code or len(run.stdout + run.stderr) > _MAX_OUTPUT:
        return None
    if any(accident.step is not None for accident in run.accidents):  # the others touch every call
        return None
    lines = run.answer.split("\n")[:-1]  # two for each call, and the driver's last
    stdouts, stderrs = (text.split(END_OF_CALL)[:-1] for text in (run.stdout, run.stderr))
    if len(lines) != 2 * len(jobs) + 1 or not len(stdouts) == len(stderrs) == len(jobs):
        return None
    answers = (f"{lines[n]}\n{lines[n + 1]}\n" for n in range(0, len(lines) - 1, 2))
    share = run.elapsed_ms / len(jobs)
    runs = [
        replace(run, answer=answer, stdout=stdout, stderr=stderr, elapsed_ms=share)
        for answer, stdout, stderr in zip(answers, stdouts, stderrs, strict=True)
    ]
    return None if any(map(load_fault, runs)) else runs


def leaves_no_trace(source: str) -> bool:
    """Tell whether all that the code can change is in its own module.

    This is no defence. Code that is written to slip past it can only disturb its own checks.
    """
    module = parse(source)
    return module is not None and all(map(_is_harmless, ast.walk(module)))


def _is_harmless(node: ast.AST) -> bool:
    match node:
        case ast.Name(name) | ast.FunctionDef(name):
            return name not in _REACHING_OUT
        case ast.Attribute(ast.Name("self"), _, _):
            return True
        case ast.Attribute(_, name, context):
            return isinstance(context, ast.Load) and name not in _REACHING_OUT
        case ast.Import(aliases):
            return all(alias.name.partition(".")[0] in _STATELESS_MODULES for alias in aliases)
        case ast.ImportFrom(module):
            return (module or "").partition(".")[0] in _STATELESS_MODULES
    return True
