"""The limits on a run that no option changes."""

MIB = 1024 * 1024

OUTPUT = 4 * MIB  # each of stdout, stderr and a call's result
FILE_SIZE = 64 * MIB
SCRATCH_SIZE = 256 * MIB
SCRATCH_FILES = 10_000
OPEN_FILES = 1024
CHILD_PROCESSES = 128  # at once
THREADS = 512
START_SECONDS = 10  # of CPU, more for the first lap of a job that has several

BUILD_SECONDS = 1800  # of CPU
BUILD_MEMORY_MIB = 4096  # or the `memory` option, if that is more
BUILD_ROOM = 16  # times the limits on files


def wall_seconds(cpu_seconds: float) -> float:
    """Give the limit for a program that waits instead of computing."""
    return 3 * cpu_seconds + 2


def patience(wall_seconds: float) -> float:
    """Give the time after which a run is stopped, even if it spent that waiting for a CPU."""
    return 5 * wall_seconds + 10
