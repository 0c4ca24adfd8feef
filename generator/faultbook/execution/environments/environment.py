"""The records' interpreter, the isolation that it can have, and all else that runs depend on."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import PACKAGE, tree_digest
from faultbook.execution.environments import machine
from faultbook.execution.environments.services import Service, located
from faultbook.execution.jobs import Isolation

SandboxMode = Literal["auto", "required", "off"]

GUEST = PACKAGE / "execution" / "guest"
LAUNCH = str(GUEST / "launch.py")

# Our own code that can change what a run does.
_RUNNER = (
    *("base/values.py", "base/test_ids.py", "execution/guest", "execution/sandbox"),
    *("execution/environments/environment.py", "execution/environments/machine.py"),
    *("execution/jobs.py", "execution/limits.py", "execution/runner.py"),
)
LOCALE = {"TZ": "UTC", "LC_ALL": "C.UTF-8", "PYTHONUTF8": "1"}  # of every run
ALLOW_NAMESPACES = (
    "allow user namespaces, on Ubuntu by"
    " `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`,"
    " and in Docker by a seccomp profile that allows `unshare` and `mount`"
)

# Not the whole prefix: a virtual environment may be the casebook's own folder.
_PREFIX_PATHS = (
    *("pyvenv.cfg", "lib", "lib64", "share/zoneinfo", "share/terminfo"),
    *("ssl/openssl.cnf", "ssl/cacert.pem", "ssl/cert.pem", "ssl/certs"),  # conda's
)


class Interpreter(msgspec.Struct, frozen=True):
    executable: str
    version: str
    platform: str
    library: str
    packages: list[str]
    prefixes: list[str]
    search_path: list[str]
    start_up: list[str]  # the lines of code in its .pth files
    preloaded: list[str]  # the files and folders of what those import
    time_zones: list[str]  # the folders
    has_ctypes: bool
    namespaces: bool  # whether the kernel allows them
    landlock: int  # the ABI version; 0 without it
    seccomp: Literal["listener", "filter", "none"]


@dataclass(frozen=True)
class Environment:
    interpreter: Interpreter
    paths: tuple[str, ...]
    paths_digest: str
    timeout: float
    memory_mib: int | None  # None with the sandbox off
    loopback: bool = False
    prepared_ns: int = 0  # the time, just before `paths` was read
    variables: tuple[tuple[str, str], ...] = ()
    services: tuple[Service, ...] = ()
    pins: str | None = None  # stands for all its packages, if we installed them and none changes
    tools: tuple[str, ...] = ()  # more that it may read: a build's compilers and headers
    room: int = 1  # how many times the usual limits on files it has

    @property
    def missing(self) -> list[str]:
        """What stands between this machine and full isolation."""
        if sys.platform == "linux" and not self.interpreter.has_ctypes:
            return ["Landlock (for files) and seccomp: the records' Python has no `ctypes`"]
        lacks = []
        if not self.interpreter.landlock:
            lacks.append("Landlock (Linux 5.13 or later), which confines files")
        elif self.interpreter.landlock < 3:
            lacks.append("Landlock ABI 3 (Linux 6.2 or later), which stops truncating files")
        if self.interpreter.seccomp == "none":
            lacks.append("seccomp (Linux on x86-64 or ARM64), which confines sockets and processes")
        return lacks

    @property
    def isolation(self) -> Isolation:
        if not self.interpreter.landlock and self.interpreter.seccomp == "none":
            return "none"
        return "partial" if self.missing else "full"

    @property
    def lacks_loopback(self) -> bool:
        """Tell whether runs must have a loopback and cannot. Unconfined, they use the machine's."""
        return self.loopback and self.isolation != "none" and not self.interpreter.namespaces

    @cached_property
    def lowered_limits(self) -> dict[str, list[int]]:
        return machine.lowered_limits()

    @cached_property
    def identity(self) -> str:
        """All but the job and its packages that can change a result. It names no path."""
        python = self.interpreter
        runner = tree_digest(str(PACKAGE / part) for part in _RUNNER)
        sandbox = [self.isolation, self.missing, python.seccomp, self.memory_mib]
        surroundings = [
            [self.loopback, python.namespaces, self.lowered_limits],
            [self.variables, [(each.start, each.port) for each in self.services], self.pins],
            machine.libraries_signature([p for each in self.services for p in each.programs]),
            python.start_up,
            tree_digest(python.preloaded),
            machine.time_zones_digest(python.time_zones),
            machine.libraries_signature(machine.shared_libraries()),
        ]
        digest = hashlib.sha256(json.dumps(surroundings).encode()).hexdigest()
        interpreter = [python.version, python.platform]
        return json.dumps([runner, interpreter, sandbox, digest, self.paths_digest])

    @cached_property
    def readable(self) -> list[str]:
        # Not sys.path, where an editable install can put the casebook itself.
        python = self.interpreter
        own = [os.path.join(prefix, path) for prefix in python.prefixes for path in _PREFIX_PATHS]
        paths = [python.executable, python.library, *python.packages, *own, str(PACKAGE)]
        paths += [*machine.SYSTEM_PATHS, *machine.shared_libraries(), *python.time_zones]
        paths += [*self.tools, *(path for each in self.services for path in each.readable)]
        real = {Path(os.path.realpath(path)) for path in (*paths, *self.paths)}
        outermost = (path for path in real if real.isdisjoint(path.parents))
        return sorted(filter(os.path.exists, map(str, outermost)))

    def can_read(self, path: str) -> bool:
        return any(map(Path(os.path.realpath(path)).is_relative_to, self.readable))

    @cached_property
    def unreadable_search_path(self) -> tuple[str, ...]:
        """The folders on `sys.path` that the sandbox closes, as an editable install adds."""
        folders = self.interpreter.search_path if self.interpreter.landlock else []
        return tuple(path for path in folders if os.path.isdir(path) and not self.can_read(path))

    def locate(self, packages: list[str]) -> dict[str, list[str]]:
        """The files or folders from which each would be imported."""
        python = self.interpreter.executable
        found: dict[str, list[str]] = _ask(python, self.paths, "locate", *packages)
        return found


def prepare(
    *,
    python: str | None,
    paths: list[str],
    timeout: float,
    memory_mib: int,
    sandbox: SandboxMode,
    loopback: bool = False,
    variables: Sequence[tuple[str, str]] = (),
    services: Sequence[Service] = (),
) -> Environment:
    now = time.time_ns()
    interpreter = msgspec.convert(_ask(_executable(python), (), "describe"), Interpreter)
    if sandbox == "off":
        interpreter = msgspec.structs.replace(
            interpreter, landlock=0, seccomp="none", namespaces=False
        )
    memory = None if sandbox == "off" else memory_mib
    services = tuple(map(located, services))
    environment = Environment(
        interpreter,
        tuple(paths),
        tree_digest(paths),
        timeout,
        memory,
        loopback or bool(services),
        now,
        (*(pair for each in services for pair in each.variables), *variables),
        services,
    )
    if services and environment.isolation == "none":
        raise FaultbookError("`services` need the sandbox, which gives each run its own ports")
    if sandbox == "required" and environment.missing:
        lacks = "; and ".join(environment.missing)
        raise FaultbookError(f"`sandbox: required` is set, but this machine lacks {lacks}")
    return environment


def find_interpreter(python: str) -> str | None:
    """Find the program that a path, a name on PATH or a virtual environment stands for."""
    candidates = [python, f"{python}/bin/python", f"{python}/Scripts/python.exe"]
    return next(filter(None, map(shutil.which, candidates)), None)


def _executable(python: str | None) -> str:
    if python is None:
        return sys.executable
    if (found := find_interpreter(python)) is None:
        raise FaultbookError(f"python: `{python}` is not an interpreter or a virtual environment")
    if not os.path.dirname(python):
        # A name on PATH may be a version manager's shim, which needs the user's environment.
        command = [found, "-I", "-c", "import sys; print(sys.executable)"]
        found = subprocess.run(command, capture_output=True, text=True).stdout.strip() or found
    return os.path.abspath(found)


def base_variables(import_paths: list[str]) -> dict[str, str]:
    kept = ("SYSTEMROOT", "LD_LIBRARY_PATH")  # without these, some interpreters cannot start
    return {
        **{name: os.environ[name] for name in kept if name in os.environ},
        "PATH": os.defpath,
        **LOCALE,
        "PYTHONPATH": os.pathsep.join(import_paths),
        "PYTHONNOUSERSITE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        # A thread for each core would make memory use depend on the machine.
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }


def _ask(python: str, paths: tuple[str, ...], *arguments: str) -> Any:
    try:
        done = subprocess.run(
            [python, LAUNCH, *arguments],
            env=base_variables(list(paths)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FaultbookError(f"python: `{python}` cannot be started: {error}") from error
    try:
        return json.loads(done.stdout.splitlines()[-1])
    except (IndexError, ValueError) as error:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        message = f"python: `{python}` did not answer as Python 3.8 or later would: {said}"
        raise FaultbookError(message) from error
