"""The two kinds of job, and the run that each gives."""

from typing import Literal

from msgspec import Struct

from faultbook.values import Value

Limit = Literal["time", "wall-clock", "memory", "output", "disk", "threads"]
Isolation = Literal["full", "partial", "none"]


class Program(Struct, frozen=True, kw_only=True):
    """A whole script, which prints its own observations."""

    source: str
    filename: str
    timeout: float | None = None  # can only lower the runner's
    trace: str | None = None  # the function whose calls to note


class Call(Struct, frozen=True, kw_only=True):
    """One check's call into a source. It has no field for what is expected, on purpose."""

    source: str
    filename: str
    timeout: float | None = None
    files: dict[str, bytes] = {}
    setup: str | None = None
    entry: str = "solve"
    args: list[Value] | None = None
    code: str | None = None  # statements to run, instead of calling the entry


Job = Program | Call


class Run(Struct, frozen=True, kw_only=True):
    """What a job did. It holds no path of the machine, so it can be cached and published."""

    exit_code: int  # negative for a signal
    stdout: str
    stderr: str
    answer: str  # JSON lines from the guest, which the record's code could have written too
    elapsed_ms: float
    limit: Limit | None  # the one that it passed
    timeout: float
    day: str
    python: str
    isolation: Isolation
    cached: bool = False
