"""The fast and isolated way to run a job: a sandboxed fork of a warm server. Linux only."""

import contextlib
import dataclasses
import json
import os
import select
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil

from faultbook.base.errors import FaultbookError
from faultbook.execution import limits
from faultbook.execution.environments.environment import LAUNCH, Environment
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Job, Limit
from faultbook.execution.pool import wait_or_kill
from faultbook.execution.sandbox.broker import Broker
from faultbook.execution.sandbox.refusals import (
    NeedsNamespacesError,
    Refusals,
    can_replace_shared_memory,
)
from faultbook.execution.sandbox.watchdog import Watchdog, cpu_ceiling, descendants
from faultbook.execution.sandbox.witness import Witness
from faultbook.execution.sandbox.workspace import RawRun, Workspace


class _Spare(NamedTuple):
    """A child that confines itself ahead of its job, and starts at a word on its gate."""

    pid: int
    gate: socket.socket


class ForkServer:
    """A hash seed is fixed when an interpreter starts, so each seed needs its own server.

    A `private` one gives each run namespaces of its own, and a `watched` one gives it a witness.
    """

    def __init__(
        self,
        environment: Environment,
        hash_seed: int,
        preload: tuple[str, ...],
        *,
        private: bool,
        watched: bool,
    ) -> None:
        self.environment = environment
        self.watched = watched
        # A new /dev/shm would hide it, and a build could fill the machine's.
        within = tempfile.gettempdir() if private or environment.room > 1 else None
        self.workspace = workspace = Workspace(environment, within)
        self.rules = Refusals(environment, workspace, private=private)
        self.log = Path(workspace.root, "log")
        policy = _policy(environment, workspace, private=private) | {
            "preload": preload,
            "watched": watched,
        }
        Path(workspace.root, layout.POLICY).write_text(json.dumps(policy))
        workspace.make_next_folder()
        self.spare: _Spare | None = None
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, self.log.open("ab") as log:
            arguments = [LAUNCH, "serve", workspace.root, str(theirs.fileno())]
            self.process = subprocess.Popen(
                [environment.interpreter.executable, *arguments],
                cwd=workspace.root,
                env=workspace.variables(hash_seed),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def run(self, job: Job, timeout: float) -> RawRun | None:
        """Run the job, or give None if it turns out to need a private server."""
        pid, gate = self._spare()
        self.spare = broker = listener = None
        try:
            with gate:
                listener = self._receive(b"ready", gate)[1]
                self.workspace.lay_out(job)
                watchdog = Watchdog(self.workspace, timeout, self.environment.memory_mib, job.laps)
                gate.send(b"%d" % cpu_ceiling(timeout, job.laps))
            self.workspace.make_next_folder()
            self._send(b"run")
            if listener is not None:
                broker = self._broker(listener, pid)
            limit = self._watch(pid, watchdog, broker)
            exit_code, cpu_seconds, kibibytes = self._ending()
        except NeedsNamespacesError:
            self._send(b"stop")
            self._ending()
            self.workspace.clear()
            return None
        except BaseException:
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            raise
        finally:
            if listener is not None:
                os.close(listener)
        raw = watchdog.finish(int(exit_code), limit, float(cpu_seconds), int(kibibytes) * 1024)
        self.workspace.clear()
        if broker is None:
            return raw
        neared = broker.witness.neared if broker.witness else set()
        return dataclasses.replace(
            raw,
            refusals=broker.refusals,
            own_signals=broker.own_signals,
            neared=neared,
            opened=+broker.readings.counts if broker.readings else None,
        )

    def _broker(self, listener: int, group: int) -> Broker:
        def pids() -> list[int]:
            return [process.pid for process in self._processes(group)]

        memory_mib, tree_size = self.environment.memory_mib or 0, self.workspace.tree_size
        witness = Witness(memory_mib, tree_size, pids) if self.watched else None
        return Broker(listener, group, self.rules, pids, witness)

    def _spare(self) -> _Spare:
        """Give the next child. The server announces it before it says how a run ended."""
        if self.spare is None:
            [pid], gate = self._receive(b"spare", self.control)
            self.spare = _Spare(int(pid), socket.socket(fileno=gate))
        return self.spare

    def _ending(self) -> list[bytes]:
        self._spare()
        return self._receive(b"ended", self.control)[0]

    def _send(self, word: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # the next answer will be missed, and say why
            self.control.send(word)

    def _receive(self, word: bytes, sender: socket.socket) -> tuple[list[bytes], int | None]:
        try:
            message, fds, _, _ = socket.recv_fds(sender, 128, 1)
        except ConnectionError:
            message, fds = b"", []
        if not message.startswith(word):
            said = self.log.read_text(errors="replace")
            cause = said.strip().rpartition("\n")[2] or "it was killed"
            raise FaultbookError(f"the sandbox stopped working: {cause}")
        return message.split()[1:], fds[0] if fds else None

    def _watch(self, pid: int, watchdog: Watchdog, broker: Broker | None) -> Limit | None:
        poller = select.poll()
        poller.register(self.control, select.POLLIN)
        if broker:
            poller.register(broker.listener, select.POLLIN)
        asked = False
        while True:
            for fd, event in poller.poll(watchdog.until_next_poll * 1000):
                if broker is None or fd != broker.listener:
                    if self.spare:
                        return None
                    self._spare()
                    break
                if event & select.POLLIN:
                    broker.answer()
                    asked = True
                else:
                    poller.unregister(fd)
            if not watchdog.until_next_poll:
                if limit := watchdog.poll(self._processes(pid), asked_broker=asked):
                    self._send(b"stop")
                    return limit
                asked = False

    def _processes(self, group: int) -> list[psutil.Process]:
        if self.environment.interpreter.seccomp == "none":
            spare = self._spare().pid
            return [p for p in descendants(self.process.pid, itself=False) if p.pid != spare]
        # None can leave the group, and this is far quicker than finding every process's parent.
        members = []
        for pid in psutil.pids():
            try:
                if os.getpgid(pid) == group:
                    members.append(psutil.Process(pid))
            except (OSError, psutil.Error):
                continue  # it has just ended
        return members

    def close(self) -> None:
        self.control.close()  # the server ends any run, and then itself
        wait_or_kill(self.process)
        if self.spare:  # only now, since a watched one could not exit without a broker
            self.spare.gate.close()
        self.workspace.close()


def _policy(environment: Environment, workspace: Workspace, *, private: bool) -> dict[str, object]:
    assert environment.memory_mib is not None
    readable, shared_memory, hosts = [*environment.readable, workspace.commands], None, None
    if private and can_replace_shared_memory(environment, workspace):
        shared_memory = f"size={limits.SCRATCH_SIZE},nr_inodes={limits.SCRATCH_FILES}"
    if environment.loopback:
        hosts = os.path.join(workspace.root, layout.HOSTS)
        Path(hosts).write_text(f"127.0.0.1 localhost {socket.gethostname()}\n::1 localhost\n")
        readable.append(hosts)
    as_nobody = any(service.name == "postgres" for service in environment.services)
    namespaces = {"shared_memory": shared_memory, "hosts": hosts, "as_nobody": as_nobody}
    return {
        "landlock": environment.interpreter.landlock,
        "seccomp": environment.interpreter.seccomp,
        "namespaces": namespaces if private else None,
        "readable": readable,
        "memory_bytes": environment.memory_mib * limits.MIB,
        "file_bytes": environment.room * limits.FILE_SIZE,
        "open_files": limits.OPEN_FILES,
    }
