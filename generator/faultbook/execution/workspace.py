"""The temporary folder in which a job is laid out, and from which its output is read."""

import contextlib
import itertools
import json
import os
import shutil
import stat
import sys
import tempfile
from dataclasses import dataclass

from faultbook.execution import limits
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Call, Job, Limit

OUTPUTS = (layout.STDOUT, layout.STDERR, layout.ANSWER, layout.IMPORTS)

_BINARY = getattr(os, "O_BINARY", 0)


@dataclass(frozen=True)
class Ending:
    """How a job's process ended, and what it wrote."""

    exit_code: int
    elapsed_ms: float
    limit: Limit | None
    outputs: dict[str, str]
    short_of_space: bool


class Workspace:
    def __init__(self) -> None:
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="faultbook-", dir=_fast_folder()))
        self.folder = os.path.join(self.root, layout.RUN)
        self.scratch = self.path(layout.SCRATCH)
        # Held open, so that a run cannot swap one for a link to some other file.
        self.outputs: dict[str, int] = {}

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def lay_out(self, job: Job) -> str:
        """Returns the path of the job's source."""
        os.mkdir(self.folder)
        os.mkdir(self.scratch)
        for name in OUTPUTS:
            flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | _BINARY
            self.outputs[name] = os.open(self.path(name), flags, 0o600)
        request: dict[str, object]
        if isinstance(job, Call):
            source = os.path.join(self.scratch, job.filename)
            for name, content in job.files.items():
                helper = os.path.join(self.scratch, *name.split("/"))
                os.makedirs(os.path.dirname(helper), exist_ok=True)
                _write(helper, content)
            modules = [name.split("/")[0].removesuffix(".py") for name in job.files]
            request = {"kind": "call", "setup": job.setup, "entry": job.entry, "args": job.args}
            request |= {"code": job.code, "modules": modules}
        else:
            os.mkdir(self.path(layout.CODE))
            source = os.path.join(self.path(layout.CODE), job.filename)
            request = {"kind": "program", "trace": job.trace}
        _write(source, job.source.encode())
        _write(self.path(layout.JOB), json.dumps(request | {"path": source}).encode())
        return source

    def output_overflows(self) -> bool:
        return any(os.fstat(fd).st_size > limits.OUTPUT for fd in self.outputs.values())

    def scratch_overflows(self) -> bool:
        size = files = 0
        folders = [self.scratch]
        while folders:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        files += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if size > limits.SCRATCH_SIZE or files > limits.SCRATCH_FILES:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except OSError:
                continue  # the run is changing it as we look
        return False

    def ending(self, exit_code: int, seconds: float, limit: Limit | None) -> Ending:
        if limit is None and self.output_overflows():
            limit = "output"
        return Ending(
            exit_code=-9 if limit else exit_code,
            elapsed_ms=round(seconds * 1000, 3),
            limit=limit,
            outputs={name: self._read(name) for name in OUTPUTS},
            short_of_space=shutil.disk_usage(self.root).free < limits.OUTPUT,
        )

    def _read(self, name: str) -> str:
        fd = self.outputs[name]
        size = min(os.fstat(fd).st_size, limits.OUTPUT)
        if not size:
            return ""
        os.lseek(fd, 0, os.SEEK_SET)
        text = os.read(fd, size).decode("utf-8", "replace")
        if sys.platform == "win32":
            text = text.replace("\r\n", "\n")
        if os.path.basename(self.root) not in text:
            return text
        # The workspace has a random name, and a run must give the same bytes wherever it is made.
        for folder in (self.scratch, self.path(layout.CODE), self.folder):
            for path, stand_in in ((folder + os.sep, ""), (folder, ".")):
                text = text.replace(path, stand_in).replace(json.dumps(path)[1:-1], stand_in)
        return text

    def clear(self) -> None:
        while self.outputs:
            os.close(self.outputs.popitem()[1])
        _remove(self.folder)

    def close(self) -> None:
        self.clear()
        _remove(self.root)


def _fast_folder() -> str | None:
    """Memory is ten times as quick as a disk at making a run's dozen files."""
    if sys.platform == "linux" and "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK):
        room = os.statvfs("/dev/shm")
        if (
            room.f_bavail * room.f_frsize > 8 * limits.SCRATCH_SIZE
            and not room.f_flag & os.ST_NOEXEC
        ):
            return "/dev/shm"
    return None


def _write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)


def _remove(top: str) -> None:
    """As `shutil.rmtree`, for folders that a run has locked, or nested without end."""
    spare_names = itertools.count()
    pending, emptied = [top], []
    while pending:
        folder = pending.pop()
        emptied.append(folder)
        with contextlib.suppress(OSError), os.scandir(folder) as scan:
            for entry in list(scan):
                if not entry.is_dir(follow_symlinks=False):
                    _unlink(entry.path)
                    continue
                os.chmod(entry.path, stat.S_IRWXU)
                path = entry.path
                if len(path) > len(top) + 100:
                    path = os.path.join(top, f".moved-{next(spare_names)}")
                    os.rename(entry.path, path)
                pending.append(path)
    for folder in reversed(emptied):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        if sys.platform != "win32":
            raise
        os.chmod(path, stat.S_IWRITE)  # Windows does not remove a read-only file
        os.unlink(path)
