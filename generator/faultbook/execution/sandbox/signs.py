"""Find the signs of what the machine did to a run, besides the refusals that the broker saw.

Whether that spoils a result is for `checking/accidents.py` to say, which knows what failed.
"""

import json
import re
from collections.abc import Container, Iterator

import psutil

from faultbook.execution import limits
from faultbook.execution.environments.environment import Environment
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Accident, Job
from faultbook.execution.sandbox.starvation import LONG_SECONDS
from faultbook.execution.sandbox.workspace import RawRun

# Only through these can waiting for a CPU change what code does.
_CLOCKS = re.compile(
    rb"\btime(\.(time|clock|gmtime|localtime|ctime)|\(\)| import| as )|monotonic|perf_counter"
    rb"|(?i:time_?out|deadline)|timeit|wait_for|sleep(?!\(0\))|call_later|call_at|Timer"
    rb"|alarm|itimer|\.(utc)?now\(|\.times\(|\.(wait|join|result|poll|select|acquire|get)\(\s*\.?\d"
    rb"|select\.|is_alive|\.(wait|result)\(\w+\)"
)
# And only after one of these imports. Other code has a clock of its own making.
_CLOCK_IMPORTS = re.compile(
    rb"(import|from)[\w\s,.('\"]{1,200}?\b(time|datetime|timeit|sched|signal|asyncio|_?thread(ing)?"
    rb"|queue|concurrent|multiprocessing|subprocess|select(ors)?|socket|http|urllib|sqlite3|ctypes)\b"
    rb"|os\.times"
)
TIMED_OUT = re.compile(
    r'Timeout(Error|Expired|Exception|[":]| \(?>)|timed out|Cancelled|DeadlineExceeded'
)
_SIGNALS_FROM_OUTSIDE = (-1, -2, -9, -15)
_SHORTAGE = re.compile(
    "No space left on device|Disk quota exceeded|Too many open files in system"
    "|Resource temporarily unavailable|Cannot allocate memory|can't start new thread"
)
_EXHAUSTION = re.compile(f"{_SHORTAGE.pattern}|MemoryError|Too many open files|File too large")
_BLOCKED = re.compile(r"\[Errno (1|13|38)\]")

# The signs: what a call says when it meets one of the sandbox's limits.
OPEN_FILES, LARGE_FILE, THREADS = "Too many open files", "File too large", "can't start new thread"
RAISED_LIMIT, INTERRUPTED = "not allowed to raise maximum limit", "Interrupted system call"
_REFUSED = {
    OPEN_FILES: f"more than {limits.OPEN_FILES} open files: "
    "to show a leak, lower `RLIMIT_NOFILE` yourself",
    LARGE_FILE: f"a file of over {limits.FILE_SIZE // limits.MIB} MiB: make it smaller",
    THREADS: "another thread, since stacks count as memory: raise the `memory` option",
    RAISED_LIMIT: "to raise a resource limit: "
    "catch the `ValueError`, or set `sandbox: off` if you trust it",
}


def signs_in(raw: RawRun) -> set[str]:
    said = _said(raw)
    return {sign for sign in (*_REFUSED, INTERRUPTED) if sign in said}


def find_accidents(
    job: Job,
    raw: RawRun,
    environment: Environment,
    signs: Container[str] = (),
    *,
    uses_libraries: bool,
) -> Iterator[Accident]:
    said = _said(raw)
    if raw.starved:
        yield from _waits_that_matter(job, raw, said, uses_libraries=uses_libraries)
    is_killed = raw.limit is None and raw.exit_code < 0
    if raw.short_of_space:
        yield Accident("shortage", "the disk was full: free some space, or set `TMPDIR`")
    elif environment.lowered_limits and (is_killed or _EXHAUSTION.search(said)):
        lowered = ", ".join(f"`ulimit {flag}`" for flag in environment.lowered_limits)
        message = f"it ran under a low inherited limit: raise {lowered}"
        yield Accident("refusal", message, is_local=True)
    elif is_killed and raw.exit_code in _SIGNALS_FROM_OUTSIDE:
        if -raw.exit_code not in raw.own_signals:
            cause = "as happens when the machine is out of memory"
            yield Accident("shortage", f"it was sent signal {-raw.exit_code}, {cause}")
    elif _is_out_of_memory(said):
        yield Accident("shortage", "the machine was out of memory: free some, or lower `jobs`")
    elif environment.isolation != "none":
        yield from _signs_of_sandbox(signs, said, environment)


def may_not_recur(raw: RawRun) -> bool:
    """Tell whether the machine's state may have decided this run, even with no proof of that."""
    if raw.limit == "wall-clock" or raw.short_of_space:
        return True
    if raw.limit is None and raw.exit_code in _SIGNALS_FROM_OUTSIDE:
        return True
    return bool(_SHORTAGE.search(raw.outputs[layout.STDERR]))


def _said(raw: RawRun) -> str:
    return raw.outputs[layout.STDERR] + raw.outputs[layout.ANSWER] + raw.outputs[layout.STDOUT]


def _waits_that_matter(job: Job, raw: RawRun, said: str, *, uses_libraries: bool) -> list[Accident]:
    if raw.limit == "wall-clock":
        return raw.starved
    if not uses_libraries and not _mentions(job, _CLOCK_IMPORTS):
        return []
    if TIMED_OUT.search(said) or (job.tree.module and _mentions(job, _CLOCKS)):
        return raw.starved
    # Any repository or library names a clock somewhere, so there a short wait is no cause to doubt.
    long_waits = [accident for accident in raw.starved if accident.waited > LONG_SECONDS]
    return long_waits if long_waits and (uses_libraries or _mentions(job, _CLOCKS)) else []


def _signs_of_sandbox(
    signs: Container[str], said: str, environment: Environment
) -> Iterator[Accident]:
    for sign, cause in _REFUSED.items():
        if sign in signs:
            yield Accident("refusal", f"the sandbox refused {cause}")
    if INTERRUPTED in signs:
        cause = "a signal interrupted a call that waited for the sandbox"
        yield Accident("shortage", f"{cause}: use `signal.siginterrupt(number, False)`")
    if environment.interpreter.seccomp != "listener" and _BLOCKED.search(said):
        cause = "the sandbox refused a file or a call, and cannot tell which on this machine"
        yield Accident("refusal", f"{cause}: see the traceback, or set `sandbox: off`")


def _is_out_of_memory(said: str) -> bool:
    if "MemoryError" not in said and "Cannot allocate memory" not in said:
        return False
    return psutil.virtual_memory().available < 128 * limits.MIB


def _mentions(job: Job, words: re.Pattern[bytes]) -> bool:
    if words.search(json.dumps(job.request).replace("\\n", " ").encode()):
        return True
    files = job.tree.files
    return any(words.search(files[path]) for path in files if _is_code(job, path))


def _is_code(job: Job, path: str) -> bool:
    return path.endswith(".py") or path in job.tree.executables
