"""Opening what /proc says of a run's own processes, on its behalf. Linux only."""

import os
import re
from pathlib import Path

# Not those, such as `mem`, to which our own privileges would give more than the run's do.
_ENTRY = re.compile(
    r"/proc/(self|thread-self|\d+)/((?:task/\d+/)?(?:stat|statm|status|cmdline|comm|maps|smaps"
    r"|smaps_rollup|limits|io|cgroup|mounts|mountinfo|environ|auxv|children|fdinfo/\d+|fd|task))/?"
)
_PROCESS = re.compile(rb"(?m)^Tgid:\s+(\d+)")


def open_own_entry(path: str, thread: int, group: int) -> int | None:
    """Open the entry that a thread asks for, if its process is in the run's group."""
    if not (found := _ENTRY.fullmatch(path)):
        return None
    whose, entry = found.groups()
    if whose == "self":
        whose = _PROCESS.findall(Path(f"/proc/{thread}/status").read_bytes())[0].decode()
    elif whose == "thread-self":
        whose = f"{thread}/task/{thread}"
    # The folder stays this process's, so no other can take its number in between.
    folder = os.open(f"/proc/{whose}", os.O_PATH)
    try:
        is_own = os.getpgid(int(whose.partition("/")[0])) == group
        return os.open(entry, os.O_RDONLY, dir_fd=folder) if is_own else None
    finally:
        os.close(folder)
