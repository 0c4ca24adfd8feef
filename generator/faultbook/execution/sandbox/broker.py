"""Decides the system calls that a filter cannot judge by their numbers alone. Linux only.

Landlock does not govern modes and times, yet `shutil.copy` needs them. So the filter asks us,
and we make the change ourselves if the file is in the scratch folder. We also count children,
since root ignores RLIMIT_NPROC, and confine signals.

And we note each refusal, because code can catch one and fail in some other way. Landlock tells
nobody of its own, so the filter shows us every path on its way there.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from collections import Counter
from collections.abc import Callable, Iterator

from faultbook.execution import limits
from faultbook.execution.guest import layout, seccomp, syscalls
from faultbook.execution.guest.kernel import syscall
from faultbook.execution.jobs import Accident
from faultbook.execution.sandbox.own_entries import open_own_entry
from faultbook.execution.sandbox.readings import Readings
from faultbook.execution.sandbox.refusals import Access, Refusals
from faultbook.execution.sandbox.witness import Witness

_RECEIVE, _SEND, _IS_WAITING = 0xC0502100, 0xC0182101, 0x40082102
_ADD_DESCRIPTOR, _AND_ANSWER = 0x40182103, 2
_SET_FLAGS, _WAKE_IN_TURN = 0x40082104, 1
_REQUEST = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_SA_RESTART, _SA_FLAGS_OFFSET = 0x10000000, 8
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_MAX_REFUSALS = 50
_LARGEST_SEGMENT = 4096

_, _NUMBERS = syscalls.this_machine() or (0, {})
_NAMES = {number: name for name, number in _NUMBERS.items()}

# Which arguments of a call are paths, and what it does to each. In a call whose name ends in
# "at", the argument before a path is the folder where it starts.
_PATHS: dict[str, dict[int, Access]] = {
    "open": {0: Access.READ},
    "openat": {1: Access.READ},
    "execve": {0: Access.READ},
    **{name: {0: Access.WRITE} for name in ("creat", "truncate")},
    **{name: {0: Access.CREATE} for name in ("mkdir", "mknod")},
    **{name: {1: Access.CREATE} for name in ("mkdirat", "mknodat", "link", "symlink")},
    "symlinkat": {2: Access.CREATE},
    "linkat": {3: Access.CREATE},
    **{name: {0: Access.REMOVE} for name in ("unlink", "rmdir")},
    "unlinkat": {1: Access.REMOVE},
    "rename": {0: Access.REMOVE, 1: Access.WRITE},
    **{name: {1: Access.REMOVE, 3: Access.WRITE} for name in ("renameat", "renameat2")},
}


class Broker:
    def __init__(
        self,
        listener: int,
        group: int,
        rules: Refusals,
        pids: Callable[[], list[int]],
        witness: Witness | None,
    ) -> None:
        self.listener = listener
        with contextlib.suppress(OSError):  # from Linux 6.6: hand over the CPU with each question
            fcntl.ioctl(listener, _SET_FLAGS, _WAKE_IN_TURN)
        self.group = group
        self.rules = rules
        self.pids = pids
        self.witness = witness
        self.children = 0  # at most; they are counted only when this reaches the limit
        self.refusals = Counter[Accident]()
        self.own_signals: set[int] = set()
        workspace = rules.workspace
        self.readings = Readings(workspace.path(layout.TREE)) if workspace.is_build else None
        self.services = {p for each in rules.environment.services for p in each.programs}
        self.caller = 0

    def answer(self) -> None:
        request = bytearray(_REQUEST.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, request)
        except OSError:
            return  # the caller has died since
        request_id, pid, _, number, _, _, *arguments = _REQUEST.unpack(request)
        self.caller = pid
        try:
            name = _NAMES.get(number) or str(number)
            flags, error = self._decide(name, request_id, pid, arguments), 0
        except OSError as refusal:
            flags, error = 0, -(refusal.errno or errno.EPERM)
        with contextlib.suppress(OSError):
            fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", request_id, 0, error, flags))

    def _decide(self, name: str, request_id: int, pid: int, arguments: list[int]) -> int:
        if self.witness:
            self.witness.see(name, request_id, arguments)
        # A call may continue only if its registers, or else the kernel, decide: memory can change.
        if name in seccomp.PATHS or name in seccomp.ADDRESSES:
            with contextlib.suppress(OSError, ValueError, OverflowError, struct.error):
                self._observe(name, request_id, pid, arguments)
        elif name in seccomp.FORKS:
            self._count_child()
        elif name in seccomp.SIGNALS:
            target = _signed(arguments[0])
            if (os.getpgid(target) if target > 0 else -target or self.group) != self.group:
                raise self._refuse(self.rules.of_signal())
            if target in (0, self.group, -self.group):
                self.own_signals.add(_signed(arguments[2 if name == "tgkill" else 1]))
        elif name == "setrlimit" or (name == "prlimit64" and not _signed(arguments[0])):
            with contextlib.suppress(OSError, ValueError):
                self._show_new_limit(
                    pid, *(arguments[:2] if name == "setrlimit" else arguments[1:3])
                )
        elif name in seccomp.WATCHED:
            pass
        elif name == "rt_sigaction":
            with contextlib.suppress(OSError, OverflowError):
                self._add_restart_flag(request_id, pid, arguments[1])
        elif name in seccomp.METADATA:
            self._change_metadata(name, pid, arguments)
            return 0
        elif name == "socket":
            raise self._refuse(self.rules.of_socket(*map(_signed, arguments[:2])))
        elif name in ("setsid", "setpgid") and (self.readings or self._is_service()):
            return 0  # PostgreSQL and ninja insist, but must stay in the group that ends the run
        elif name in seccomp.SHARED_SEGMENTS and self._is_service():
            if name == "shmget" and arguments[1] > _LARGEST_SEGMENT:  # no limit counts them
                raise OSError(errno.EINVAL, "too large")
        else:
            code = errno.EPERM if name in syscalls.GUARDED else errno.ENOSYS
            raise self._refuse(self.rules.of_call(name), code)
        return _CONTINUE

    def _is_service(self) -> bool:
        return bool(self.services) and _program_of(self.caller) in self.services

    def _note(self, refusal: Accident | None) -> None:
        if refusal is None or self._is_service():  # which gets over them, or does not start
            return
        alike = sum(bool(noted.only_if) == bool(refusal.only_if) for noted in self.refusals)
        if refusal in self.refusals or alike < _MAX_REFUSALS:
            self.refusals[refusal] += 1

    def _refuse(self, refusal: Accident, code: int = errno.EPERM) -> OSError:
        self._note(refusal)
        return OSError(code, refusal.message)

    def _observe(self, name: str, request_id: int, pid: int, arguments: list[int]) -> None:
        if name in seccomp.ADDRESSES:
            address, size = arguments[1:3] if name == "connect" else arguments[4:6]
            self._note(self.rules.of_address(pid, _read_memory(pid, address, size & 0xFF)))
            return
        if self.readings:
            self._show_build(self.readings, name, pid, arguments)
        for index, access in _PATHS[name].items():
            if name in ("open", "openat"):
                if (flags := arguments[index + 1]) & os.O_PATH:
                    return
                access = Access.WRITE if flags & (os.O_ACCMODE | os.O_CREAT) else access
            has_folder = index > 0 and name.endswith(("at", "at2"))
            folder = _folder(pid, _signed(arguments[index - 1]) if has_folder else _AT_FDCWD)
            path = _read_path(pid, arguments[index])
            if (
                access is Access.READ
                and name != "execve"
                and self._hand_over(request_id, pid, path)
            ):
                return
            self._note(self.rules.of_file(pid, folder, path, access))

    def _hand_over(self, request_id: int, pid: int, path: str) -> bool:
        """Answer with an entry of /proc that is the run's own. Landlock knows only its first."""
        if (fd := open_own_entry(path, pid, self.group)) is None:
            return False
        try:
            answer = struct.pack("QIIII", request_id, _AND_ANSWER, fd, 0, os.O_CLOEXEC)
            fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, answer)
        finally:
            os.close(fd)
        return True

    def _show_build(self, readings: Readings, name: str, pid: int, arguments: list[int]) -> None:
        """Tell what a build does with a file. git reads them all, but only to list them."""
        is_at = name.endswith(("at", "at2"))
        is_open = name in ("open", "openat")
        if not (is_open or name.startswith(("rename", "link", "execve"))):
            return
        folder = _folder(pid, _signed(arguments[0]) if is_at else _AT_FDCWD)
        path = _read_path(pid, arguments[is_at])
        if path.startswith(self.rules.system_paths):
            return
        file = os.path.realpath(os.path.join(folder, path))
        if "/.git/" not in file and os.path.basename(_program_of(pid)) == "git":
            return
        flags = arguments[is_at + 1] if is_open else 0
        if flags & (os.O_DIRECTORY | os.O_PATH):  # as a search for files does, with every name
            return
        if flags & os.O_ACCMODE == os.O_WRONLY:
            readings.write(pid, file)
        elif is_open or name == "execve":
            readings.read(pid, file)
        else:
            readings.move(file)

    def _show_new_limit(self, pid: int, kind: int, address: int) -> None:
        if self.witness and address:
            hard = int.from_bytes(_read_memory(pid, address + 8, 8), "little")
            self.witness.see_new_limit(pid, _signed(kind), hard)

    def _count_child(self) -> None:
        if self.children >= limits.CHILD_PROCESSES:
            self.children = len(self.pids()) - 1
        if self.children >= limits.CHILD_PROCESSES:
            raise self._refuse(self.rules.of_fork(), errno.EAGAIN)
        self.children += 1

    def _add_restart_flag(self, request_id: int, pid: int, action_address: int) -> None:
        """Add SA_RESTART to a handler of SIGCHLD, as it is being installed.

        Else a child's exit fails a fork that waits for us: 13 of 40 scripts of 25 pipelines did.
        """
        if not action_address:
            return
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            # It raises unless the caller still waits, so this is not another with its pid.
            fcntl.ioctl(self.listener, _IS_WAITING, struct.pack("Q", request_id))
            place = action_address + _SA_FLAGS_OFFSET
            flags = int.from_bytes(os.pread(memory.fileno(), 8, place), "little")
            os.pwrite(memory.fileno(), (flags | _SA_RESTART).to_bytes(8, "little"), place)

    def _change_metadata(self, name: str, pid: int, arguments: list[int]) -> None:
        if name == "chmod":
            arguments = [_AT_FDCWD, *arguments]
        elif name == "fchmod":
            arguments = [arguments[0], 0, *arguments[1:]]
        folder_fd, path_address, change = _signed(arguments[0]), arguments[1], arguments[2]
        flags = arguments[3] if name in ("fchmodat2", "utimensat") else 0
        with self._pin_path(pid, folder_fd, path_address, flags) as target:
            if name == "utimensat":
                times = _read_memory(pid, change, 32).ljust(32, b"\0") if change else None
                syscall(_NUMBERS[name], _AT_FDCWD, os.fsencode(target), times, 0)
            else:
                os.chmod(target, change & 0o777)

    @contextlib.contextmanager
    def _pin_path(self, pid: int, folder_fd: int, path_address: int, flags: int) -> Iterator[str]:
        """Give a path to the very file that was judged, whatever the run renames meanwhile."""
        path = _folder(pid, folder_fd)
        name = _read_path(pid, path_address) if path_address else ""
        no_follow = os.O_NOFOLLOW if name and flags & _AT_SYMLINK_NOFOLLOW else 0
        fd = os.open(os.path.join(path, name) if name else path, os.O_PATH | no_follow)
        try:
            pinned = f"/proc/self/fd/{fd}"
            if not (os.readlink(pinned) + "/").startswith(self.rules.workspace.scratch + "/"):
                raise self._refuse(self.rules.of_metadata())
            yield pinned
        finally:
            os.close(fd)


def _signed(register: int) -> int:
    return ctypes.c_int(register).value


def _program_of(pid: int) -> str:
    try:
        return os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return ""


def _folder(pid: int, fd: int) -> str:
    return f"/proc/{pid}/cwd" if fd == _AT_FDCWD else f"/proc/{pid}/fd/{fd}"


def _read_path(pid: int, address: int) -> str:
    return os.fsdecode(_read_memory(pid, address, 4096).partition(b"\0")[0])


def _read_memory(pid: int, address: int, size: int) -> bytes:
    if address >= 2**63:
        raise OSError(errno.EFAULT, "not an address")
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address)
    finally:
        os.close(memory)
