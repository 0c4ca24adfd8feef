"""Looking in on a run, for the limits that the kernel cannot count across its processes."""

import contextlib
import time

import psutil

from faultbook.execution import limits
from faultbook.execution.jobs import Limit
from faultbook.execution.workspace import Workspace

INTERVAL = 0.04


class Watchdog:
    def __init__(self, workspace: Workspace, timeout: float, memory_mib: int | None) -> None:
        self.workspace = workspace
        self.timeout = timeout
        self.memory_mib = memory_mib
        self.started = time.monotonic()
        self.next_look = self.started + INTERVAL

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def until_next_look(self) -> float:
        return max(0, self.next_look - time.monotonic())

    def look(self, processes: list[psutil.Process]) -> Limit | None:
        self.next_look = time.monotonic() + INTERVAL
        seconds, memory, threads = 0.0, 0, 0
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                seconds += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                threads += process.num_threads()
        if self.workspace.output_overflows():
            return "output"
        if self.memory_mib is not None:
            if memory > self.memory_mib * limits.MIB:
                memory = sum(map(_own_share, processes))
            if threads > limits.THREADS:
                return "threads"
            if self.workspace.scratch_overflows():
                return "disk"
        if passed := self.judge(seconds, memory):
            return passed
        return "wall-clock" if self.elapsed > limits.wall_seconds(self.timeout) else None

    def judge(self, cpu_seconds: float, memory_bytes: int) -> Limit | None:
        if self.memory_mib is not None and memory_bytes > self.memory_mib * limits.MIB:
            return "memory"
        return "time" if cpu_seconds > self.timeout else None


def descendants(pid: int, *, itself: bool) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process] * itself + process.children(recursive=True)
    except psutil.Error:
        return []


def _own_share(process: psutil.Process) -> int:
    """Forks share most of their pages. Counting those once is slow, so it comes second."""
    with contextlib.suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0
