"""Gives a run a /dev/shm and a network of its own. The network has only a loopback, or nothing."""

from __future__ import annotations

import _socket
import os
import struct

from faultbook.execution.guest.kernel import LIBC, checked

SHARED_MEMORY = "/dev/shm"
HOSTS = "/etc/hosts"

_NEW_MOUNTS, _NEW_USER, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_NEW_SEGMENTS = 0x8000000
_NOBODY = 65534
_NO_SUID_OR_DEVICES, _BIND, _RECURSIVE, _PRIVATE = 0x6, 0x1000, 0x4000, 0x40000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def are_allowed() -> bool:
    """Try them in a child. Ubuntu lets anyone make one, and only then refuses its use."""
    if (child := os.fork()) == 0:
        try:
            enter(shared_memory="size=1m", hosts=os.devnull)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def enter(*, shared_memory: str | None, hosts: str | None, as_nobody: bool = False) -> bool:
    """Move this process into new namespaces, and say whether a user namespace was needed.

    `shared_memory` has the options of its /dev/shm. With a file of `hosts`, it gets a loopback.
    `as_nobody` only changes what it is called there, since PostgreSQL refuses to run as root.
    """
    # Root does without a user namespace, in which it could not read another user's Python.
    needs_user: bool = as_nobody or LIBC.unshare(_NEW_MOUNTS | _NEW_NETWORK | _NEW_SEGMENTS) != 0
    if needs_user:
        _enter_as_user(_NOBODY if as_nobody else None)
    _mount("none", "/", _RECURSIVE | _PRIVATE)  # or the machine would get our mounts too
    if shared_memory and os.path.isdir(SHARED_MEMORY):
        _mount("tmpfs", SHARED_MEMORY, _NO_SUID_OR_DEVICES, shared_memory)
    if hosts:
        if os.path.exists(HOSTS):
            _mount(hosts, HOSTS, _BIND)
        _raise_loopback()
    return needs_user


def _enter_as_user(alias: int | None) -> None:
    user, group = os.geteuid(), os.getegid()
    checked(LIBC.unshare(_NEW_USER | _NEW_MOUNTS | _NEW_NETWORK | _NEW_SEGMENTS))
    maps = {
        "setgroups": "deny",
        "uid_map": f"{alias or user} {user} 1",
        "gid_map": f"{alias or group} {group} 1",
    }
    for name, line in maps.items():
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(line.encode())


def _mount(source: str, target: str, flags: int, options: str = "") -> None:
    checked(LIBC.mount(os.fsencode(source), target.encode(), b"tmpfs", flags, options.encode()))


def _raise_loopback() -> None:
    handle = _socket.socket()
    try:
        request = struct.pack("16sH22x", b"lo", _UP)
        checked(LIBC.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, request))
    finally:
        handle.close()
