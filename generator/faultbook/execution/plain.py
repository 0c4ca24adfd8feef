"""The portable way to run a job: a fresh interpreter, with limits but without isolation."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import threading

import psutil

from faultbook.execution.environment import LAUNCH, Environment
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Job, Limit, Program
from faultbook.execution.watchdog import Watchdog, descendants
from faultbook.execution.workspace import Ending, Workspace


def run_plainly(job: Job, environment: Environment, timeout: float, hash_seed: int) -> Ending:
    with contextlib.closing(Workspace()) as workspace:
        source = workspace.lay_out(job)
        is_script = isinstance(job, Program) and not job.trace
        arguments = [source] if is_script else [LAUNCH, "run", workspace.root]
        watchdog = Watchdog(workspace, timeout, environment.memory_mib)
        process = subprocess.Popen(
            [environment.interpreter.executable, *arguments],
            cwd=workspace.scratch,
            env=environment.variables(workspace.scratch, workspace.path(layout.IMPORTS), hash_seed),
            stdin=subprocess.DEVNULL,
            stdout=workspace.outputs[layout.STDOUT],
            stderr=workspace.outputs[layout.STDERR],
            start_new_session=True,
        )
        seen: set[psutil.Process] = set()
        try:
            _limit_cpu(process.pid, timeout)
            limit = _watch(process, watchdog, seen)
        finally:
            _kill(process, seen)
        return workspace.ending(process.returncode, watchdog.elapsed, limit)


def _limit_cpu(pid: int, timeout: float) -> None:
    """So that an endless loop ends even if we are killed first."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_CPU, (math.ceil(timeout) + 1,) * 2)


def _watch(
    process: subprocess.Popen[bytes], watchdog: Watchdog, seen: set[psutil.Process]
) -> Limit | None:
    # A wait with a time-out polls, and would add up to 50 ms to every run.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while True:
        waiter.join(watchdog.until_next_look)
        if not waiter.is_alive():
            return None
        processes = descendants(process.pid, itself=True)
        seen.update(processes)
        if limit := watchdog.look(processes):
            return limit


def _kill(process: subprocess.Popen[bytes], seen: set[psutil.Process]) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for member in seen:
        with contextlib.suppress(psutil.Error):
            member.kill()
    process.wait()
