"""The pytest plugin that sees whether each test can notice that it was kept waiting.

It slows a test severalfold, so it is used only to judge a session that was starved.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# The functions written in C that read the time, set a deadline, or start what runs meanwhile.
_MODULES = {"time", "select", "_signal", "_socket", "_ssl", "_posixsubprocess", "_sqlite3"}
_NAMES = {"now", "utcnow", "today", "times", "fork", "system", "posix_spawn", "posix_spawnp"}
_NAMES |= {"start_new_thread", "start_joinable_thread"}
_CONVERSIONS = {"mktime", "strptime", "tzset", "getsignal", "inet_aton", "inet_pton", "inet_ntop"}
# These read it for their own reports.
_BYSTANDERS = {"_pytest", "pluggy", "logging", "unittest", "uuid", "faultbook"}


class Clocks:
    def __init__(self, note: Callable[[dict[str, Any]], None]) -> None:
        self.note = note
        self.was_read = False

    def pytest_runtest_logstart(self) -> None:
        self.was_read = len(sys._current_frames()) > 1  # another thread may have a deadline
        sys.setprofile(self._see)

    def pytest_runtest_logfinish(self) -> None:
        was_watched = sys.getprofile() == self._see
        sys.setprofile(None)
        self.note({"reads_clock": self.was_read or not was_watched})

    def _see(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and _tells_time(function):
            caller = str(frame.f_globals.get("__name__")).partition(".")[0]
            self.was_read |= caller not in _BYSTANDERS


def _tells_time(function: Any) -> bool:
    if function.__name__ in _NAMES:
        return True
    classes = type(function.__self__).__mro__  # of a method, such as a socket's
    modules = {function.__module__, *(each.__module__ for each in classes)}
    return function.__name__ not in _CONVERSIONS and not _MODULES.isdisjoint(modules)
