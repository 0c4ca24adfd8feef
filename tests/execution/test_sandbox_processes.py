"""Sockets, signals and child processes: refused in the sandbox, and possible without it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import uuid

import pytest

from faultbook.execution import limits
from tests.execution.support import (
    attempt,
    environment,
    is_alive,
    needs_listener,
    needs_sandbox,
    printed,
    script,
    with_interpreter,
)

pytestmark = needs_sandbox

KERNELS = [
    pytest.param({}, id="this kernel"),
    pytest.param({"landlock": 4}, id="brokered"),
    pytest.param({"seccomp": "filter"}, id="filter"),
    pytest.param({"landlock": 4, "seccomp": "filter"}, id="old filter"),
]


def on_kernel(landlock=99, **changes):
    base = environment()
    return with_interpreter(base, landlock=min(landlock, base.interpreter.landlock), **changes)


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("place", ["loopback", "file", "abstract"])
def test_no_socket_can_be_reached(forked, plain, tmp_path_factory, place, kind):
    family, address = {
        "loopback": ("AF_INET", ("127.0.0.1", 0)),
        "file": ("AF_UNIX", str(tmp_path_factory.mktemp("s") / "s")),
        "abstract": ("AF_UNIX", f"\0faultbook-{uuid.uuid4()}"),
    }[place]
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(address)
        listener.settimeout(30)
        if kind == "SOCK_STREAM":
            listener.listen()
        probe = f"s = socket.socket(socket.{family}, socket.{kind}); "
        probe += f"s.connect({listener.getsockname()!r}); s.send(%r)"
        # The run's own network has no such name.
        elsewhere = ["ConnectionRefusedError"] if place == "abstract" else []
        assert attempt(forked, probe % b"sandboxed") in ("PermissionError", *elsewhere)
        assert attempt(plain, probe % b"plain") == "done"
        with listener.accept()[0] if kind == "SOCK_STREAM" else listener as connection:
            assert connection.recv(20) == b"plain"


def test_a_socket_pair_cannot_be_aimed_elsewhere(forked, plain):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0faultbook-{uuid.uuid4()}")
        probe = "a, b = socket.socketpair(type=socket.SOCK_DGRAM); "
        probe += f"a.sendto(b'hello', {listener.getsockname()!r})"
        assert attempt(forked, probe) == "PermissionError"
        assert attempt(plain, probe) == "done"


@pytest.fixture
def bystander():
    command = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        yield process


@pytest.mark.parametrize("kernel", KERNELS)
def test_no_process_outside_the_run_can_be_signalled(start, plain, bystander, kernel):
    runner = start(on_kernel(**kernel))
    pid = bystander.pid
    probes = [
        f"os.killpg({pid}, 18)",  # SIGCONT, which harms nothing
        # pidfd_send_signal of pidfd_open, which conda's Python lacks. A failure, -1, raises.
        "import ctypes; call = ctypes.CDLL(None).syscall; "
        f"os.fstat(call(424, call(434, {pid}, 0), 18, None, 0))",
        f"import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
        f"import resource; resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        f"os.kill({pid}, 15)",
    ]
    assert "done" not in [attempt(runner, probe) for probe in probes]
    assert bystander.poll() is None
    assert {attempt(plain, probe) for probe in probes} == {"done"}
    assert bystander.wait(30) == -signal.SIGTERM


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_server_cannot_be_signalled(start, kernel):
    assert attempt(start(on_kernel(**kernel)), "os.kill(os.getppid(), 18)") == "PermissionError"


@needs_listener
@pytest.mark.parametrize("kernel", KERNELS[:2])
def test_a_run_may_signal_itself_and_its_children(start, kernel):
    source = """
        import signal, subprocess
        signal.signal(signal.SIGUSR1, lambda *_: print("caught"))
        signal.raise_signal(signal.SIGUSR1)
        child = subprocess.Popen(["sleep", "100"])
        child.terminate()
        print(child.wait())
    """
    assert printed(start(on_kernel(**kernel)), source) == "caught\n-15"


DAEMON = """
    import os, time
    reading, writing = os.pipe()
    if os.fork() == 0:
        for leave in (os.setsid, os.setpgrp):
            try:
                leave()
            except OSError:
                pass
        if os.fork() == 0:
            os.write(writing, b"%d" % os.getpid())
            time.sleep(100)
        os._exit(0)
    os.wait()
    print(os.read(reading, 20).decode(), flush=True)
"""


@pytest.mark.parametrize("kernel", KERNELS[::2])
def test_a_daemon_dies_with_its_run(start, kernel):
    assert not is_alive(int(printed(start(on_kernel(**kernel)), DAEMON)))


def test_a_daemon_dies_with_a_run_that_is_stopped(forked):
    run = forked.run(script(DAEMON + "    while True: pass", timeout=0.3))
    assert run.limit == "time"
    assert not is_alive(int(run.stdout))


def test_a_daemon_can_survive_without_the_sandbox(plain):
    # The plain way ends the descendants that it has seen, and by chance it may see this one.
    pid = next(filter(is_alive, (int(printed(plain, DAEMON)) for _ in range(20))), None)
    assert pid
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


@needs_listener
def test_the_number_of_child_processes_at_once_is_capped(forked, plain):
    source = f"""
        import os
        for started in range({limits.CHILD_PROCESSES + 2}):
            try:
                os.fork() or os._exit(0)
            except BlockingIOError:
                break
        print(started)
    """
    assert int(printed(forked, source)) == limits.CHILD_PROCESSES
    assert int(printed(plain, source)) > limits.CHILD_PROCESSES


def test_a_run_cannot_hide_from_the_watchdog(forked, plain):
    source = "import ctypes; print(ctypes.CDLL(None).prctl(4, 0, 0, 0, 0))"  # PR_SET_DUMPABLE
    assert (printed(forked, source), printed(plain, source)) == ("-1", "0")


@needs_listener
def test_each_process_of_a_run_can_read_its_own_entries_in_proc_and_no_other_s(forked):
    child = "import os; print(open('/proc/self/status').read()); open(f'/proc/{os.getppid()}/stat')"
    source = (
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], check=True)"
    )
    assert printed(forked, source).startswith("Name:")
    assert attempt(forked, "open(f'/proc/{os.getppid()}/environ')") == "PermissionError"
    assert attempt(forked, f"open('/proc/{os.getpid()}/status')") == "PermissionError"
