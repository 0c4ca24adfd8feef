"""Samples a run, for the limits that the kernel cannot count across its processes."""

import contextlib
import math
import os
import sys
import time

import psutil

from faultbook.execution import limits
from faultbook.execution.jobs import Accident, Limit
from faultbook.execution.sandbox.starvation import (
    Interval,
    WaitMeter,
    starved_steps,
    total,
    was_held_back,
)
from faultbook.execution.sandbox.workspace import RawRun, Workspace

INTERVAL = 0.04
_SLOWEST_WALKS = 0.25  # seconds apart


class Watchdog:
    """With several `laps`, the time limits start afresh whenever the answer has grown."""

    def __init__(
        self, workspace: Workspace, timeout: float, memory_mib: int | None, laps: int = 1
    ) -> None:
        self.workspace = workspace
        self.timeout = timeout
        self.memory_mib = memory_mib
        self.laps = laps
        self.meter = WaitMeter()
        self.started = time.monotonic()
        self.next_poll = self.started + INTERVAL
        # Kept after a process ends, since a parent that ignores SIGCHLD is never charged for it.
        self.own_seconds: dict[int, float] = {}
        self.steps: dict[int, list[Interval]] = {}  # by the lines that it had answered
        self.answered = 0
        self.laps_done = 0
        self.lap: list[Interval] = []
        self.cpu_before_lap = 0.0
        self.next_walk = 0.0

    @property
    def until_next_poll(self) -> float:
        return max(0, self.next_poll - time.monotonic())

    def poll(self, processes: list[psutil.Process], *, asked_broker: bool = False) -> Limit | None:
        stall = max(0, time.monotonic() - self.next_poll - INTERVAL)
        seconds, memory, threads = 0.0, 0, 0
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                self.own_seconds[process.pid] = times.user + times.system
                seconds += sum(times[:4])
                memory += process.memory_info().rss
                threads += process.num_threads()
        seconds = max(seconds, sum(self.own_seconds.values()))
        pids = [process.pid for process in processes]
        interval = self.meter.sample(pids, seconds, stall=stall, asked=asked_broker)
        self.lap.append(interval)
        self._follow_answer(seconds)
        self.steps.setdefault(self.answered, []).append(interval)
        unnamed_bytes = 0
        if self.memory_mib is not None:
            if threads > limits.THREADS:
                return "threads"
            if memory > self.memory_mib * limits.MIB:
                memory = sum(map(_proportional_memory, processes))
            unnamed_bytes = _unnamed_bytes(processes)
        limit = self._exceeded(seconds, memory, unnamed_bytes) or self._wall_clock()
        self.next_poll = time.monotonic() + INTERVAL  # only now, to leave the broker its turn
        return limit

    def finish(
        self, exit_code: int, limit: Limit | None, cpu_seconds: float = 0, memory_bytes: int = 0
    ) -> RawRun:
        """Collect the run. Its final totals count too, since samples can miss a peak."""
        elapsed = time.monotonic() - self.started
        if limit is None:
            cpu_seconds = max(cpu_seconds, self.meter.cpu)
            if self.laps > 1:
                self._follow_answer(cpu_seconds)
            self.next_walk = 0
            limit = self._exceeded(cpu_seconds, memory_bytes)
        return self.workspace.collect(exit_code, elapsed, limit, self._starvation(limit))

    @property
    def _lap_seconds(self) -> float:
        is_starting = self.laps > 1 and not self.laps_done
        return self.timeout + limits.START_SECONDS * is_starting

    def _follow_answer(self, cpu_seconds: float) -> None:
        before, self.answered = self.answered, self.workspace.lines_answered()
        if self.answered > before and self.laps > 1 and self.laps_done < self.laps:
            self.laps_done += 1
            self.lap, self.cpu_before_lap = [], cpu_seconds

    def _exceeded(self, cpu_seconds: float, memory: int, unnamed_bytes: int = 0) -> Limit | None:
        if self.workspace.output_overflows():
            return "output"
        if self.memory_mib is not None:
            if self._scratch_overflows(unnamed_bytes):
                return "disk"
            if memory > self.memory_mib * limits.MIB:
                return "memory"
        return "time" if cpu_seconds - self.cpu_before_lap > self._lap_seconds else None

    def _scratch_overflows(self, unnamed_bytes: int) -> bool:
        """Walk the folder, but not so often that a large tree takes all our time."""
        if time.monotonic() < self.next_walk:
            return False
        before = time.thread_time()
        overflows = self.workspace.scratch_overflows(unnamed_bytes)
        self.next_walk = time.monotonic() + min(10 * (time.thread_time() - before), _SLOWEST_WALKS)
        return overflows

    def _wall_clock(self) -> Limit | None:
        lap, allowed = total(self.lap), limits.wall_seconds(self._lap_seconds)
        is_over = lap.length - lap.waited > allowed or lap.length > limits.patience(allowed)
        return "wall-clock" if is_over else None

    def _starvation(self, limit: Limit | None) -> list[Accident]:
        if limit == "wall-clock":
            return was_held_back(self.lap)
        # A wait while a module loads can spoil its one call. One while pytest collects spoils none.
        return [] if limit else starved_steps(self.steps, as_one=self.laps == 1)


def cpu_ceiling(timeout: float, laps: int) -> int:
    """Give the RLIMIT_CPU that ends an endless loop even if the watchdog is gone."""
    seconds = timeout if laps == 1 else timeout * (laps + 1) + limits.START_SECONDS
    return math.ceil(seconds) + 1


def descendants(pid: int, *, itself: bool) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process] * itself + process.children(recursive=True)
    except psutil.Error:
        return []


def _unnamed_bytes(processes: list[psutil.Process]) -> int:
    """Add up the files that are open but in no folder, as `tempfile.TemporaryFile`'s are."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
            for descriptor in descriptors:
                with contextlib.suppress(OSError):
                    if not (file := descriptor.stat()).st_nlink:
                        sizes[file.st_ino] = file.st_size
    return sum(sizes.values())


def _proportional_memory(process: psutil.Process) -> int:
    """Measure memory with shared pages counted once. It is slow, so RSS is tried first."""
    if sys.platform == "linux":
        with contextlib.suppress(psutil.Error, AttributeError):
            return int(process.memory_full_info().pss)
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0
