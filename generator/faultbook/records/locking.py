"""Let one process at a time write in a folder."""

import contextlib
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_held: set[tuple[int, Path]] = set()  # by thread: a plugin may start a build within a build


@contextlib.contextmanager
def locked(folder: Path, before_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other process holds the folder, and hold it. A killed one lets go too."""
    if (claim := (threading.get_ident(), folder.resolve())) in _held:
        yield
        return
    with _exclusive(claim[1], before_waiting):
        _held.add(claim)
        try:
            yield
        finally:
            _held.remove(claim)


@contextlib.contextmanager
def _exclusive(folder: Path, before_waiting: Callable[[], None]) -> Iterator[None]:
    if sys.platform == "win32":
        from filelock import FileLock, Timeout

        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        lock = FileLock(Path(tempfile.gettempdir(), f"faultbook-{name}.lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            before_waiting()
            held = lock.acquire()
        with held:
            yield
    else:
        import fcntl

        # The folder itself is locked: a lock file within it would be published, or committed.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with contextlib.suppress(OSError):  # some network file systems cannot lock a folder
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    before_waiting()
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
