"""seccomp: which system calls a run may make. Any that is not listed fails as unknown."""

from __future__ import annotations

import ctypes
import errno
import struct
from typing import TYPE_CHECKING

from faultbook.execution.guest import landlock
from faultbook.execution.guest.kernel import syscall
from faultbook.execution.guest.syscalls import HARMLESS

if TYPE_CHECKING:
    Program = list[tuple[int, int, int, int]]  # classic BPF: code, jump if true, if false, operand

_LOAD, _AND, _RETURN = 0x20, 0x54, 0x06
_JUMP, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT = 0x05, 0x15, 0x35, 0x45
_ALLOW, _ASK_BROKER, _FAIL, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_NEW_LISTENER, _KEEP_SPECULATION, _WAIT_THROUGH_SIGNALS = 8, 4, 32

_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. Others can change a read-only file.
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# F_SETOWN and F_SETOWN_EX aim signals; F_SETLEASE and F_SET_RW_HINT affect others' files.
_FORBIDDEN_FCNTLS = (8, 15, 1024, 1036)
_SIGCHLD = 17
_UNIX, _INTERNET, _STREAM, _DATAGRAM, _PACKETS, _PROTOCOLS = 1, (2, 10), 1, 2, 5, (0, 6, 17)
_UNSUPPORTED = (
    *("listxattr", "llistxattr", "flistxattr", "getxattr", "lgetxattr", "fgetxattr"),
    "fallocate",
)
_PR_SET_DUMPABLE = 4  # it would hide a process's open files from the watchdog

SIGNALS = ("kill", "tkill", "tgkill")
FORKS = ("clone", "fork", "vfork")
METADATA = ("chmod", "fchmod", "fchmodat", "fchmodat2", "utimensat")
# The broker only looks at these, and lets them go on.
PATHS = (
    *("open", "openat", "creat", "truncate", "execve", "mkdir", "mkdirat", "mknod", "mknodat"),
    *("link", "linkat", "symlink", "symlinkat", "unlink", "unlinkat", "rmdir"),
    *("rename", "renameat", "renameat2"),
)
ADDRESSES = ("connect", "sendto")
# PostgreSQL needs these, and the broker lets only a service make them.
SHARED_SEGMENTS = ("shmget", "shmat", "shmctl", "shmdt")
# And at these in a watched run. Not in every run, since a signal can fail a call that waits.
WATCHED = ("exit_group", "setrlimit", "lseek", "ftruncate", "pwrite64", "pwritev", "pwritev2")


class Filter:
    def __init__(
        self,
        arch: int,
        numbers: dict[str, int],
        *,
        has_broker: bool,
        landlock_abi: int,
        is_private: bool,
        has_loopback: bool,
        is_watched: bool,
    ) -> None:
        self.has_broker = has_broker
        self.flags = _KEEP_SPECULATION
        if has_broker:  # the second is from Linux 5.19, as is Landlock ABI 2
            self.flags |= _NEW_LISTENER | (_WAIT_THROUGH_SIGNALS if landlock_abi >= 2 else 0)
        self.seccomp = numbers["seccomp"]
        rules = _rules(has_broker, landlock_abi >= landlock.SIGNAL_ABI, is_watched)
        if is_private:
            has_unix = landlock_abi >= landlock.UNIX_SOCKET_ABI
            rules.update(_socket_rules(has_broker, has_unix, has_loopback))
        by_number = {numbers[name]: rule for name, rule in rules.items() if name in numbers}
        unknown = _return(_ASK_BROKER if has_broker else _FAIL | errno.ENOSYS)
        self.program = _Compiled(arch, _bisect(_ranges(by_number, unknown)))

    def install(self) -> int | None:
        """Install the filter. Return the descriptor on which the broker is asked, if any."""
        listener = syscall(self.seccomp, 1, self.flags, self.program.header)
        return listener if self.has_broker else None


class _Compiled:
    def __init__(self, arch: int, rules: Program) -> None:
        program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, arch), *_return(_KILL), (_LOAD, 0, 0, 0)]
        program += rules
        self.code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in program))
        self.header = struct.pack("HP", len(program), ctypes.addressof(self.code))


def probe(arch: int, numbers: dict[str, int]) -> str:
    """Find how much of seccomp works, with a filter that allows everything."""
    program = _Compiled(arch, _return(_ALLOW))
    # Some containers hold the one listener that there can be.
    for level, flags in (("listener", _NEW_LISTENER), ("filter", 0)):
        try:
            syscall(numbers["seccomp"], 1, _KEEP_SPECULATION | flags, program.header)
        except OSError:
            continue
        return level
    return "none"


def _rules(has_broker: bool, signals_scoped: bool, is_watched: bool) -> dict[str, Program]:
    allow, deny = _return(_ALLOW), _return(_FAIL | errno.EPERM)
    # The broker refuses whatever it has no rule for, and notes that it did.
    ask = refuse = _return(_ASK_BROKER) if has_broker else deny
    show = ask if has_broker else allow
    watch = show if is_watched else allow
    rules = {**dict.fromkeys(HARMLESS, allow), **dict.fromkeys(WATCHED, watch)}
    rules.update(dict.fromkeys((*PATHS, *FORKS), show))
    # No process may leave the group by which the run is ended.
    rules.update(dict.fromkeys(("socket", "setsid", "setpgid"), refuse))
    rules.update(dict.fromkeys(("chown", "fchown", "lchown", "fchownat"), refuse))
    # Their callers fall back on other calls, or do without.
    rules.update(dict.fromkeys(_UNSUPPORTED, _return(_FAIL | errno.ENOTSUP)))
    rules["clone3"] = _return(_FAIL | errno.ENOSYS)
    rules.update(dict.fromkeys(METADATA, ask))
    rules.update(dict.fromkeys(SIGNALS, show if signals_scoped else ask))
    rules["clone"] = [
        _load_argument(0),
        *((_IF_ANY_BIT, 0, 1, _CLONE_NAMESPACES), *deny),
        *((_IF_ANY_BIT, 0, 1, _CLONE_THREAD), *allow),
        *show,
    ]
    rules["connect"] = deny
    rules["rt_sigaction"] = [_load_argument(0), *_one_of((_SIGCHLD,), show, allow)]
    # asyncio and Rust need connected pairs. A datagram pair could be aimed at any other socket.
    rules["socketpair"] = _if_type((_STREAM, _PACKETS), allow, refuse)
    rules["ioctl"] = [_load_argument(1), *_one_of(_IOCTLS, allow, _return(_FAIL | errno.ENOTTY))]
    rules["fcntl"] = [_load_argument(1), *_one_of(_FORBIDDEN_FCNTLS, refuse, allow)]
    rules["prctl"] = [_load_argument(0), *_one_of((_PR_SET_DUMPABLE,), refuse, allow)]
    for name, rule in (("prlimit64", watch), ("sched_setaffinity", allow)):  # only about itself
        rules[name] = [_load_argument(0), *_one_of((0,), rule, refuse)]
    return rules


def _socket_rules(has_broker: bool, has_unix: bool, has_loopback: bool) -> dict[str, Program]:
    """Allow sockets in a private network. Only Landlock keeps a Unix one from the machine's."""
    allow, refuse = _return(_ALLOW), _return(_ASK_BROKER if has_broker else _FAIL | errno.EPERM)
    show = _return(_ASK_BROKER) if has_broker else allow
    usual_protocol = [_load_argument(2), *_one_of(_PROTOCOLS, allow, refuse)]
    internet = _if_type((_STREAM, _DATAGRAM), usual_protocol, refuse) if has_loopback else refuse
    unix = _if_type((_STREAM,), allow, refuse) if has_unix else refuse
    by_family = _one_of(_INTERNET, internet, _one_of((_UNIX,), unix, refuse))
    return {
        **dict.fromkeys(("bind", "listen", "accept", "accept4", "sendmmsg", "recvmmsg"), allow),
        "socket": [_load_argument(0), *by_family],
        "connect": show,
        "sendto": [_load_argument(5), *_one_of((0,), allow, show)],
    }


def _if_type(types: tuple[int, ...], then: Program, otherwise: Program) -> Program:
    return [_load_argument(1), (_AND, 0, 0, 0xF), *_one_of(types, then, otherwise)]


def _return(action: int) -> Program:
    return [(_RETURN, 0, 0, action)]


def _load_argument(index: int) -> tuple[int, int, int, int]:
    return _LOAD, 0, 0, 16 + 8 * index  # its low 32 bits


def _one_of(choices: tuple[int, ...], then: Program, otherwise: Program) -> Program:
    skip = len(choices) - 1 + len(otherwise)
    tests = [(_IF_EQUAL, skip - i, 0, choice) for i, choice in enumerate(choices)]
    return [*tests, *otherwise, *then]


def _ranges(by_number: dict[int, Program], unknown: Program) -> list[tuple[int, Program]]:
    """Group the calls that share a rule into ranges, each given by its first number."""
    ranges: list[tuple[int, Program]] = []
    for number in range(max(by_number) + 2):
        rule = by_number.get(number, unknown)
        if not ranges or ranges[-1][1] != rule:
            ranges.append((number, rule))
    return ranges


def _bisect(ranges: list[tuple[int, Program]]) -> Program:
    if len(ranges) == 1:
        return ranges[0][1]
    middle = len(ranges) // 2
    below, above, first = _bisect(ranges[:middle]), _bisect(ranges[middle:]), ranges[middle][0]
    if len(below) <= 0xFF:
        return [(_IF_AT_LEAST, len(below), 0, first), *below, *above]
    return [(_IF_AT_LEAST, 0, 1, first), (_JUMP, 0, 0, len(below)), *below, *above]
