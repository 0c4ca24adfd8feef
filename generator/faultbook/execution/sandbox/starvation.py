"""Measures how long a run was kept waiting for a CPU.

A run is owed one CPU. So of any interval it has lost no more than the part in which it used none,
however long its own threads queued behind each other.
"""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from faultbook.execution.jobs import Accident

_THIS_THREAD = "/proc/thread-self"
_NOTICEABLE_SECONDS = 0.04  # a step is charged for the whole of the sample in which it began
LONG_SECONDS = 0.25
_FROZEN_SECONDS = 1


class Interval(NamedTuple):
    """The time between two samples of a run, in seconds."""

    length: float
    cpu: float
    waited: float


class WaitMeter:
    def __init__(self) -> None:
        self.sampled = time.monotonic()
        self.cpu = 0.0
        self.delays = {_THIS_THREAD: _delay_of(_THIS_THREAD)}

    def sample(self, pids: Iterable[int], cpu: float, *, stall: float, asked: bool) -> Interval:
        """Measure the interval since the last sample. `cpu` is all that the run has used.

        `stall` is how long we ourselves were held up, which is all there is to go by off Linux,
        or after a freeze. If the run has `asked` the broker anything, it has shared our waits.
        """
        threads = list(_threads_of(pids))
        own = self._new_delay(_THIS_THREAD)
        delay = sum(map(self._new_delay, threads))
        if asked:
            delay += max(own, stall)
        elif not threads or stall > _FROZEN_SECONDS:
            delay += stall
        now, used = time.monotonic(), max(0, cpu - self.cpu)
        length, self.sampled, self.cpu = now - self.sampled, now, self.cpu + used
        # The kernel counts a wait only once it is over.
        if not used and any(map(_is_runnable, threads)):
            delay = length
        return Interval(length, used, max(0, min(delay, length - used)))

    def _new_delay(self, thread: str) -> float:
        before = self.delays.get(thread, 0)
        self.delays[thread] = max(before, _delay_of(thread))
        return self.delays[thread] - before


def total(intervals: Iterable[Interval]) -> Interval:
    return Interval(*map(sum, zip(Interval(0, 0, 0), *intervals, strict=True)))


def starved_steps(steps: Mapping[int, Sequence[Interval]], *, as_one: bool) -> list[Accident]:
    """Find the steps in which code with a deadline of its own may have missed it.

    A slow import says little about the call after it. But on a machine so busy that the run got
    under a quarter of a CPU, even a step too short to be sampled is in doubt.
    """
    whole = total(interval for intervals in steps.values() for interval in intervals)
    if as_one and whole.waited > max(LONG_SECONDS, 3 * whole.cpu):
        return [_starved(whole)]
    totals = ((step, total(intervals)) for step, intervals in steps.items())
    return [
        _starved(t, step) for step, t in totals if t.waited > max(_NOTICEABLE_SECONDS, t.cpu / 2)
    ]


def was_held_back(intervals: Sequence[Interval]) -> list[Accident]:
    """Tell a run that time ran out on from a deadlock, which stops asking for a CPU."""
    end = total(intervals[len(intervals) // 2 :])
    return [_starved(total(intervals))] if end.waited > end.length / 4 else []


def _starved(interval: Interval, step: int | None = None) -> Accident:
    waited = f"it waited for a CPU for {interval.waited:.2f} s of {interval.length:.2f} s"
    way_out = "check again when it is less busy, or with fewer `jobs`"
    message = f"the machine was under load, and {waited}: {way_out}"
    return Accident("load", message, step, waited=interval.waited)


def _threads_of(pids: Iterable[int]) -> Iterator[str]:
    for pid in pids:
        with contextlib.suppress(OSError):
            yield from (f"/proc/{pid}/task/{name}" for name in os.listdir(f"/proc/{pid}/task"))


def _delay_of(thread: str) -> float:
    """Read the seconds that a thread has spent in the scheduler's queue."""
    fields = _read(f"{thread}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0


def _is_runnable(thread: str) -> bool:
    return _read(f"{thread}/stat").rpartition(b") ")[2].startswith(b"R")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(256)
    except OSError:
        return b""  # the thread has ended, or this is not Linux
