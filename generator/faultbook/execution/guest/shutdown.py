"""Ending the process of a run."""

from __future__ import annotations

import _thread
import atexit
import gc
import itertools
import sys
from collections.abc import Callable
from os import _exit  # the code under test may replace `os._exit`
from typing import NoReturn

INTERRUPTED = -2
OVERFLOWING = 2**64  # versions of Python differ in what they print for such a status


class Fork:
    """What a forked child knows of the server that it came from."""

    def __init__(self, flush_c: Callable[[], None]) -> None:
        self.flush_c = flush_c
        self.module_count = len(sys.modules)


def at_once() -> NoReturn:
    """Exit without waiting for threads that the code left running."""
    try:
        flush()
        sys.__stdout__.flush()  # type: ignore[union-attr]
    finally:
        _exit(0)


def as_python_does(status: int, fork: Fork | None) -> NoReturn:
    """Exit by the steps that a program can notice, since all of Python's are slow in a fork."""
    if status == INTERRUPTED:
        sys.excepthook = lambda *_: None  # it has been reported, and Python has its own way to die
        raise KeyboardInterrupt
    if fork is None or status == OVERFLOWING or not flush() or _needs_real_shutdown(fork):
        gc.unfreeze()
        sys.exit(status)
    try:
        sys.modules.pop("__main__", None)
        gc.collect()
        flush()
        fork.flush_c()
    finally:
        _exit(status)


def _needs_real_shutdown(fork: Fork) -> bool:
    """Tell whether anything but `__main__` may still run code at exit."""
    if not (3, 10) <= sys.version_info < (3, 16):  # where the private calls below were tried
        return True
    if _thread._count() or atexit._ncallbacks() or hasattr(sys, "last_value"):
        return True
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        return True
    loaded = itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - fork.module_count))
    return any(name.partition(".")[0] not in sys.stdlib_module_names for name in loaded)


def flush() -> bool:
    flushed = True
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed
