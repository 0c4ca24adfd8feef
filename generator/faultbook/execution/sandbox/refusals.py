"""Says what the sandbox refused a run, and what its author can do about it. Linux only.

Nothing here enforces anything, so it does not matter that a run can change a path meanwhile.
"""

import enum
import ipaddress
import os
import socket
import struct
from collections.abc import Iterable

from faultbook.base.text import clip
from faultbook.execution import limits
from faultbook.execution.environments.environment import ALLOW_NAMESPACES, Environment
from faultbook.execution.guest import landlock, layout, namespaces
from faultbook.execution.jobs import Accident
from faultbook.execution.sandbox.workspace import OUTPUTS, Workspace

_SWITCH_OFF = "set `sandbox: off` if you trust it"
# They lead to other files for us than for the run.
_OWN_FILES = ("/proc/self/", "/proc/thread-self/", "/dev/fd/", "/dev/std")
# C libraries look at these unasked, and do as well without them.
_PROBED_FILES = (
    *("/proc/sys/vm/", "/proc/sys/crypto/", "/proc/sys/kernel/", "/sys/kernel/mm/", "/sys/fs/"),
    *("/sys/devices/system/node", "/dev/tty", "/etc/resolv.conf", "/etc/selinux/", "/etc/locale"),
    *("/etc/ld.so.preload", "/etc/gitattributes", "/run/systemd/", "/run/nscd/", "/var/run/nscd/"),
    *("/etc/inputrc", "/etc/editrc", "/etc/terminfo/", "/etc/crypto-policies/"),
    *("/etc/gss/", "/etc/krb5", "/etc/postgresql-common/", "/etc/ldap/", "/etc/gnutls/"),
    *("/etc/magic", "/usr/share/misc/magic", "/usr/share/file/"),
)
_NOT_PERMITTED = "Operation not permitted"
_PROBED_CALLS = {
    **dict.fromkeys(("chown", "fchown", "lchown", "fchownat"), _NOT_PERMITTED),
    **dict.fromkeys(("mbind", "set_mempolicy", "openat2"), "Function not implemented"),
}
_DNS_PORT = 53


class Access(enum.Enum):
    READ = enum.auto()
    WRITE = enum.auto()  # a file that exists, or else a new one
    CREATE = enum.auto()
    REMOVE = enum.auto()


class NeedsNamespacesError(Exception):
    """A run has asked for what it can have once it is started again, in namespaces."""


class Refusals:
    """Knows the rules of one server's sandbox. Each method gives None for what they allow."""

    def __init__(self, environment: Environment, workspace: Workspace, *, private: bool) -> None:
        self.environment = environment
        self.workspace = workspace
        self.could_be_private = environment.interpreter.namespaces and not private
        writable = [os.devnull, *map(workspace.path, (layout.SCRATCH, *OUTPUTS))]
        writable += [namespaces.SHARED_MEMORY] * (
            private and can_replace_shared_memory(environment, workspace)
        )
        readable = [*environment.readable, workspace.folder, workspace.commands]
        readable += [namespaces.HOSTS] * environment.loopback
        self.system_paths = _prefixes(environment.readable)
        self.writable, self.readable = _prefixes(writable), _prefixes(readable + writable)

    def of_file(self, pid: int, folder: str, name: str, access: Access) -> Accident | None:
        """Predict Landlock's answer. What would fail without the sandbox too is no refusal."""
        if not self.environment.interpreter.landlock:
            return None
        if name.startswith((*_OWN_FILES, f"/proc/{pid}/")):
            return _refusal(f"to read `{clip(name, 200)}`", _SWITCH_OFF, only_if=name[:200])
        path = f"/proc/{pid}/root{name}" if name.startswith("/") else f"{folder}/{name}"
        target = _target(path.rstrip("/"), access)
        allowed = self.readable if access is Access.READ else self.writable
        if target is None or f"{target}/".startswith(allowed):
            return None
        if not os.access(target, os.R_OK if access is Access.READ else os.W_OK):
            return None
        if os.path.dirname(name) == namespaces.SHARED_MEMORY and access is not Access.READ:
            return self._of_namespaces("shared memory, which `multiprocessing` needs")
        routine = (
            target.startswith((*_PROBED_FILES, f"/proc/{os.getpid()}/"))
            or name.startswith(_PROBED_FILES)
            # Every import looks there. The runner finds out whether one missed something.
            or name in self.environment.interpreter.search_path
        )
        shown = clip(self.workspace.without_root(name), 200)
        if access is Access.READ:
            way_out = "make it a helper, or list its folder in the `paths` option"
            return _refusal(f"to read `{shown}`", way_out, only_if=name[:200] * routine)
        return _refusal(f"to change `{shown}`", "use the current folder or `tempfile`")

    def of_socket(self, family: int, kind: int) -> Accident:
        if family in (socket.AF_INET, socket.AF_INET6) and not self.environment.loopback:
            way_out = f"for a local server give its environment `loopback: true`, or {_SWITCH_OFF}"
            return _refusal(f"an IPv{4 if family == socket.AF_INET else 6} socket", way_out)
        # glibc asks the kernel for its addresses, and a cache daemon for users and hosts.
        if family == socket.AF_NETLINK or (
            family == socket.AF_UNIX and kind & socket.SOCK_NONBLOCK
        ):
            return _refusal(
                "a socket to the system's services", _SWITCH_OFF, only_if=_NOT_PERMITTED
            )
        if family != socket.AF_UNIX or kind & 0xF != socket.SOCK_STREAM:
            return _refusal("a raw or Unix datagram socket", _SWITCH_OFF)
        if self.environment.interpreter.landlock >= landlock.UNIX_SOCKET_ABI:
            return self._of_namespaces("a Unix socket")
        way_out = f"start `multiprocessing` by `spawn` and without a manager, or {_SWITCH_OFF}"
        return _refusal("a Unix socket, which needs Linux 7.1", way_out, is_local=True)

    def of_address(self, pid: int, address: bytes) -> Accident | None:
        """Judge where a run that has sockets aims one, by the bytes of its `sockaddr`."""
        family, port = struct.unpack("=H", address[:2])[0], int.from_bytes(address[2:4])
        if family == socket.AF_UNIX:
            name = os.fsdecode(address[2:].partition(b"\0")[0])
            if not name or not self.of_file(pid, f"/proc/{pid}/cwd", name, Access.READ):
                return None
            routine = name.startswith(_PROBED_FILES)
            return _refusal(f"the socket `{clip(name, 200)}`", _SWITCH_OFF, only_if=name * routine)
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        host = getattr(host, "ipv4_mapped", None) or host
        if (host.is_loopback or host.is_unspecified) and port != _DNS_PORT:
            return None
        what = "a name server" if port == _DNS_PORT else f"a connection to {host}"
        return _refusal(what, f"serve it on the loopback, or {_SWITCH_OFF}")

    def of_call(self, name: str) -> Accident:
        if name in ("setsid", "setpgid"):
            way_out = f"drop `start_new_session` and `process_group`, or {_SWITCH_OFF}"
            return _refusal("a process group of its own", way_out)
        return _refusal(f"the system call {name}", _SWITCH_OFF, _PROBED_CALLS.get(name, ""))

    def of_fork(self) -> Accident:
        what = f"more than {limits.CHILD_PROCESSES} child processes at once"
        return _refusal(what, f"start fewer, or {_SWITCH_OFF}")

    def of_signal(self) -> Accident:
        return _refusal("to signal a process outside the run", _SWITCH_OFF)

    def of_metadata(self) -> Accident:
        return _refusal("to change a mode or time outside the scratch folder", "work on a copy")

    def _of_namespaces(self, what: str) -> Accident:
        if self.could_be_private:
            raise NeedsNamespacesError
        if self.environment.interpreter.namespaces:
            return _refusal(what, "move `TMPDIR` out of /dev/shm", is_local=True)
        return _refusal(what, ALLOW_NAMESPACES, is_local=True)


def can_replace_shared_memory(environment: Environment, workspace: Workspace) -> bool:
    """Tell whether a new /dev/shm would hide nothing that a run needs."""
    needed = (workspace.root, *environment.readable)
    return not any(path.startswith(f"{namespaces.SHARED_MEMORY}/") for path in needed)


def _refusal(what: str, way_out: str, only_if: str = "", *, is_local: bool = False) -> Accident:
    message = f"the sandbox refused {what}: {way_out}"
    return Accident("refusal", _encodable(message), only_if=_encodable(only_if), is_local=is_local)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _prefixes(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{path.rstrip('/')}/" for path in paths)


def _target(path: str, access: Access) -> str | None:
    """Find the file or folder on which the access needs a right, unless it must fail anyway."""
    if access is Access.READ:
        return _resolved(path)
    if access is Access.WRITE and (existing := _resolved(path)):
        return existing
    if os.path.lexists(path) != (access is Access.REMOVE):
        return None
    return _resolved(os.path.dirname(path))


def _resolved(path: str) -> str | None:
    try:
        fd = os.open(path, os.O_PATH)
    except OSError:
        return None
    try:
        return os.readlink(f"/proc/self/fd/{fd}")
    finally:
        os.close(fd)
