"""Confines a forked child: resource limits, no privileges, Landlock, and seccomp."""

from __future__ import annotations

import os
import resource
import struct
from typing import Any

from faultbook.execution.guest import layout, syscalls

try:
    from faultbook.execution.guest import kernel, landlock, namespaces, seccomp
except ImportError:  # an interpreter built without ctypes
    HAS_CTYPES = False
else:
    HAS_CTYPES = True

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def probe() -> dict[str, object]:
    """Find how much of the sandbox works here. This leaves a filter installed."""
    nothing = {"has_ctypes": HAS_CTYPES, "landlock": 0, "seccomp": "none", "namespaces": False}
    machine = syscalls.this_machine()
    if not HAS_CTYPES or machine is None:
        return nothing
    try:
        os.close(kernel.pidfd_open(os.getpid()))
        kernel.prctl(_PR_SET_NO_NEW_PRIVS, 1)
    except OSError:
        return nothing
    found = {**nothing, "landlock": landlock.abi(), "namespaces": namespaces.are_allowed()}
    return {**found, "seccomp": seccomp.probe(*machine)}


class Sandbox:
    """Prepared once in the server, and entered by each child."""

    def __init__(self, policy: dict[str, Any]) -> None:
        machine = syscalls.this_machine()
        assert machine is not None  # or the probe would have found no sandbox
        self.limits = [
            (resource.RLIMIT_DATA, policy["memory_bytes"]),
            (resource.RLIMIT_FSIZE, policy["file_bytes"]),
            (resource.RLIMIT_NOFILE, policy["open_files"]),
            (resource.RLIMIT_CORE, 1),  # unlike 0, this also stops a dump to a pipe
        ]
        self.ruleset = landlock.Ruleset(policy["landlock"]) if policy["landlock"] else None
        if self.ruleset:
            for path in policy["readable"]:
                self.ruleset.allow(path, landlock.READ)
            self.ruleset.allow(os.devnull, landlock.WRITE)
        self.namespaces, self.capset = policy["namespaces"], machine[1]["capset"]
        self.filter = None
        if policy["seccomp"] != "none":
            self.filter = seccomp.Filter(
                *machine,
                has_broker=policy["seccomp"] == "listener",
                landlock_abi=policy["landlock"],
                is_private=bool(self.namespaces),
                has_loopback=bool(self.namespaces and self.namespaces["hosts"]),
                is_watched=policy["watched"],
            )
        kernel.prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if not self.namespaces:  # or else each child does, once it has made them
            _drop_capabilities(self.capset, _CAP_DAC_READ_SEARCH)

    def enter(self, folder: str) -> int | None:
        """Confine this process. Return the seccomp listener, to hand to the runner and close."""
        if self.namespaces:
            is_user = namespaces.enter(**self.namespaces)
            _drop_capabilities(self.capset, 0 if is_user else _CAP_DAC_READ_SEARCH)
            if self.ruleset and self.namespaces["shared_memory"]:
                self.ruleset.allow(namespaces.SHARED_MEMORY, landlock.WRITE)
        if self.ruleset:
            for path in (folder, "/proc/self"):
                self.ruleset.allow(path, landlock.READ)
            for name in layout.SCRATCH, layout.STDOUT, layout.STDERR, layout.ANSWER, layout.IMPORTS:
                self.ruleset.allow(f"{folder}/{name}", landlock.WRITE)
            self.ruleset.enforce()
        for kind, wanted in self.limits:
            limit_resource(kind, wanted)
        return self.filter.install() if self.filter else None


def limit_resource(kind: int, wanted: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
    resource.setrlimit(kind, (limit, limit))


def _drop_capabilities(capset: int, wanted: int) -> None:
    """Keep root from lifting its limits. It may still read another user's Python."""
    for kept in (wanted, 0):
        try:
            header = struct.pack("Ii", _CAPABILITIES_V3, 0)
            kernel.syscall(capset, header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
            return
        except PermissionError:
            if not kept:
                raise
