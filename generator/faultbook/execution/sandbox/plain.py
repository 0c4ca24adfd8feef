"""The portable way to run a job: a fresh interpreter, with limits but without isolation."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil

from faultbook.execution.environments.environment import LAUNCH, Environment
from faultbook.execution.guest import layout
from faultbook.execution.guest.removal import remove
from faultbook.execution.jobs import Job, Limit
from faultbook.execution.pool import OWN_GROUP, wait_or_kill
from faultbook.execution.sandbox.watchdog import Watchdog, cpu_ceiling, descendants
from faultbook.execution.sandbox.workspace import RawRun, Workspace, temporary_folder


class FreshInterpreters:
    """Its runs share a janitor: a process that outlives us just long enough to tidy up."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.folder = temporary_folder()
        self.janitor = subprocess.Popen(
            [sys.executable, "-E", "-s", "-S", LAUNCH, "tidy", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **OWN_GROUP,
        )

    def run(self, job: Job, timeout: float, hash_seed: int) -> RawRun:
        environment = self.environment
        with contextlib.closing(Workspace(environment, self.folder)) as workspace:
            script = workspace.lay_out(job)
            arguments = [script] if script else [LAUNCH, "run", workspace.root]
            watchdog = Watchdog(workspace, timeout, environment.memory_mib, job.laps)
            seen: set[psutil.Process] = set()
            process = subprocess.Popen(
                [environment.interpreter.executable, *arguments],
                cwd=workspace.scratch,
                env=workspace.variables(hash_seed),
                stdin=subprocess.DEVNULL,
                stdout=workspace.outputs[layout.STDOUT],
                stderr=workspace.outputs[layout.STDERR],
                **OWN_GROUP,
            )
            try:
                self._tell_janitor(str(process.pid))
                _limit_cpu(process.pid, cpu_ceiling(timeout, job.laps))
                limit = _watch(process, watchdog, seen)
            finally:
                _kill(process, seen)
                self._tell_janitor("")
            return watchdog.finish(process.returncode, limit)

    def close(self) -> None:
        assert self.janitor.stdin
        self.janitor.stdin.close()
        wait_or_kill(self.janitor)
        remove(self.folder)

    def _tell_janitor(self, line: str) -> None:
        assert self.janitor.stdin
        with contextlib.suppress(OSError):
            self.janitor.stdin.write(f"{line}\n".encode())


def _limit_cpu(pid: int, seconds: int) -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, seconds))


def _watch(
    process: subprocess.Popen[bytes], watchdog: Watchdog, seen: set[psutil.Process]
) -> Limit | None:
    # A wait with a time-out polls, and would add up to 50 ms to every run.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while True:
        waiter.join(watchdog.until_next_poll)
        if not waiter.is_alive():
            return None
        processes = descendants(process.pid, itself=True)
        seen.update(processes)
        if limit := watchdog.poll(processes):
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
