"""A warm interpreter that forks a sandboxed child for each job.

It reads neither jobs nor results, so a child inherits nothing of any record's. A child is forked
and confined while the one before it runs.
"""

from __future__ import annotations

import _socket
import contextlib
import gc
import json
import os
import resource
import select
import struct
import sys

from faultbook.execution.guest import layout
from faultbook.execution.guest.kernel import LIBC, pidfd_open, prctl
from faultbook.execution.guest.removal import remove
from faultbook.execution.guest.sandbox import Sandbox, limit_resource
from faultbook.execution.guest.shutdown import Fork

_SIGKILL = 9
_PR_SET_CHILD_SUBREAPER = 36


def serve(workspace: str, control_fd: int) -> Fork:
    """Serve until the runner hangs up. Returns only in a child, once it is in its sandbox."""
    control = _socket.socket(fileno=control_fd)
    with open(os.path.join(workspace, layout.POLICY), "rb") as file:
        policy = json.loads(file.read())
    preloaded = _preload(policy["preload"])
    sandbox = Sandbox(policy)
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    fflush = LIBC.fflush
    fork = Fork(lambda: fflush(None))
    sys.path_importer_cache.clear()  # it lists folders that a child may not read
    gc.collect()
    gc.freeze()  # so that a child's collections neither walk nor copy the server's heap
    running = spare = 0
    with contextlib.suppress(ConnectionError):
        while True:
            runners_gate, gate = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
            if (spare := os.fork()) == 0:
                control.close()
                runners_gate.close()
                _await_job(f"{workspace}/{layout.NEXT}", sandbox, preloaded, gate)
                return fork
            gate.close()
            _send(control, b"spare %d" % spare, runners_gate.detach())
            if running:
                ending, running = _supervise(running, control), 0
                control.send(ending)
            while (word := control.recv(16)) == b"stop":
                pass  # it came too late
            if not word:
                break
            running = spare
    for child in filter(None, {running, spare}):
        _end(child)
    remove(workspace)  # the runner may have been killed
    os._exit(0)


def _preload(modules: list[str]) -> bytes:
    """Import the modules, and give the lines that each run's import log must start with."""
    for name in modules:
        with contextlib.suppress(Exception):  # the run will try again, and say why it cannot
            __import__(name)
    logs = [finder for finder in sys.meta_path if type(finder).__name__ == "ImportLog"]
    seen = (name for log in logs for name in vars(log)["seen"])
    return "".join(f"{layout.PRELOADED}{name}\n" for name in seen).encode()


def _await_job(folder: str, sandbox: Sandbox, preloaded: bytes, gate: _socket.socket) -> None:
    """Enter the sandbox, and wait there until the runner has laid out a job."""
    os.setpgid(0, 0)
    if preloaded:
        with open(f"{folder}/{layout.IMPORTS}", "wb") as log:
            log.write(preloaded)
    stdout = os.open(f"{folder}/{layout.STDOUT}", os.O_WRONLY | os.O_APPEND)
    stderr = os.open(f"{folder}/{layout.STDERR}", os.O_WRONLY | os.O_APPEND)
    os.chdir(f"{folder}/{layout.SCRATCH}")
    listener = sandbox.enter(folder)
    for target, stream in ((1, stdout), (2, stderr)):  # until now, errors went to the server's log
        os.dup2(stream, target)
        os.close(stream)
    try:
        _send(gate, b"ready", listener)
        limit_resource(resource.RLIMIT_CPU, int(gate.recv(16)))
    except (OSError, ValueError):
        os._exit(0)  # the runner has hung up
    gate.close()


def _send(channel: _socket.socket, message: bytes, fd: int | None) -> None:
    """Send a message, and give a descriptor away with it."""
    if fd is None:
        channel.send(message)
        return
    channel.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", fd))])
    os.close(fd)


def _supervise(child: int, control: _socket.socket) -> bytes:
    """Wait for the child to end, or for any word from the runner."""
    ended = pidfd_open(child)
    select.select([ended, control.fileno()], [], [])
    os.close(ended)
    return _end(child)


def _end(child: int) -> bytes:
    """Kill a child's whole group, and say how it ended and what it used."""
    os.kill(child, _SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, _SIGKILL)
    _, status, usage = os.wait4(child, 0)
    seconds, kibibytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss
    with contextlib.suppress(ChildProcessError):
        while True:
            _, _, usage = os.wait4(-child, 0x40000000)  # __WALL: clones of every kind
            seconds += usage.ru_utime + usage.ru_stime
            kibibytes = max(kibibytes, usage.ru_maxrss)
    code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
    return b"ended %d %f %d" % (code, seconds, kibibytes)
