"""Tell which of the sandbox's limits a watched run came near. Linux only.

The kernel enforces those limits and tells nobody, so only an error's words show one at work. But
code may simulate that error, or have its words as data. It cannot have met a limit that it was far
from. Wherever that is not known, it counts as near.
"""

import re
import resource
from collections.abc import Callable, Sequence
from pathlib import Path

from faultbook.execution import limits
from faultbook.execution.guest.seccomp import SIGNALS
from faultbook.execution.sandbox import signs

_OFFSETS = {"lseek": 1, "truncate": 1, "ftruncate": 1, "pwrite64": 3, "pwritev": 3, "pwritev2": 3}
_FAR_INTO_A_FILE = range(limits.FILE_SIZE // 2, 2**63)  # the numbers above are negative
_FIGURE = re.compile(r"(?m)^(\w+):\s+(\d+)")


class Witness:
    def __init__(self, memory_mib: int, tree_size: int, pids: Callable[[], list[int]]) -> None:
        self.memory_mib = memory_mib
        self.tree_size = tree_size
        self.pids = pids
        self.neared: set[str] = set()  # by their signs
        self.last_request: int | None = None

    def see(self, name: str, request: int, arguments: Sequence[int]) -> None:
        """Look at a call that waits for the broker."""
        if self.last_request not in (None, request - 1):  # a signal took back the one between
            self.neared.add(signs.INTERRUPTED)
        self.last_request = request
        if name in _OFFSETS and arguments[_OFFSETS[name]] in _FAR_INTO_A_FILE:
            self.neared.add(signs.LARGE_FILE)
        elif name in ("exit_group", *SIGNALS):  # it may be the last chance to measure a process
            for pid in self.pids():
                self._measure(pid)

    def see_new_limit(self, pid: int, kind: int, hard: int) -> None:
        if hard > resource.prlimit(pid, kind)[1] % 2**64:
            self.neared.add(signs.RAISED_LIMIT)

    def _measure(self, pid: int) -> None:
        if "VmPeak" not in (status := _figures(f"/proc/{pid}/status")):
            return  # it has ended, and was measured then
        if status["FDSize"] >= limits.OPEN_FILES:  # the table doubles, and never shrinks
            self.neared.add(signs.OPEN_FILES)
        if status["VmPeak"] * 1024 > self.memory_mib * limits.MIB / 2:
            self.neared.add(signs.THREADS)
        written = _figures(f"/proc/{pid}/io").get("wchar", limits.FILE_SIZE)
        if written + self.tree_size in _FAR_INTO_A_FILE:
            self.neared.add(signs.LARGE_FILE)


def _figures(path: str) -> dict[str, int]:
    try:
        text = Path(path).read_text("ascii", "replace")
    except OSError:
        return {}
    return {name: int(number) for name, number in _FIGURE.findall(text)}
