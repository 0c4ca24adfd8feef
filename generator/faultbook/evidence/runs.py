"""What every harness makes of its runs: how they ended, in words, and their joint outcome."""

import signal
from collections.abc import Sequence

from faultbook.base.text import clip
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation
from faultbook.execution import limits
from faultbook.execution.jobs import Run


def outcome_of_runs(
    runs: Sequence[Run], observations: list[Observation], fault: str | None
) -> Outcome:
    return Outcome(
        observations=observations,
        fault=fault,
        exit_code=int(bool(fault) or not all(seen.passed for seen in observations)),
        elapsed_ms=round(sum(run.elapsed_ms for run in runs), 3),
        slowest_ms=max(run.elapsed_ms for run in runs),
        stdout="".join(run.stdout for run in runs)[: limits.OUTPUT],
        stderr="".join(run.stderr for run in runs)[: limits.OUTPUT],
        day=min(run.day for run in runs),
        python=runs[0].python,
        isolation=runs[0].isolation,
        cached=all(run.cached for run in runs),
        obstacle=runs[0].obstacle,
        accidents=tuple(accident for run in runs for accident in run.accidents),
        imports=frozenset(name for run in runs for name in run.imports),
        functions=tuple(name for run in runs for name in run.functions),
    )


def limit_exceeded(run: Run) -> str | None:
    if run.limit is None:
        return None
    wall_seconds = limits.wall_seconds(run.timeout)
    return {
        "time": f"exceeded the time limit of {run.timeout:g} s of CPU",
        "wall-clock": f"exceeded the wall-clock time limit of {wall_seconds:g} s",
        "memory": "exceeded the memory limit",
        "output": f"exceeded the output limit of {limits.OUTPUT // limits.MIB} MiB",
        "disk": "exceeded the limit on the size of its scratch folder",
        "threads": f"exceeded the limit of {limits.THREADS} threads",
    }[run.limit]


def exit_in_words(run: Run) -> str:
    if run.exit_code >= 0:
        return f"exited with code {run.exit_code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-run.exit_code, f'signal {-run.exit_code}')}"


def last_words(run: Run) -> str:
    """The last line of a traceback, to follow other words; with advice where the sandbox bit."""
    line = clip(run.stderr.strip().rpartition("\n")[2].strip(), 300)
    if run.isolation != "none" and line.startswith(("ModuleNotFoundError", "PermissionError")):
        line += " (the sandbox allows only installed packages and the `paths` option's folders)"
    return f": {line}" if line else ""
