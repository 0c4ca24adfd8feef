"""Write files whole or not at all, and one process at a time in a folder.

Every command writes a user's files through `writing`.
"""

import contextlib
import errno
import hashlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from faultbook.base.errors import FaultbookError

_DRAFTS = ".faultbook-drafts"  # beside their places, since only a move within a disk is atomic
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_held: set[tuple[int, Path]] = set()  # by thread: a plugin may start a build within a build


class Drafts:
    """Files that take their places together, once all are written. A new folder moves in whole."""

    def __init__(self) -> None:
        self._files: list[BinaryIO] = []
        self._moves: dict[Path, Path] = {}

    def open(self, path: Path) -> BinaryIO:
        """Start the new content of one of the paths that `writing` was given."""
        real = path.resolve()
        home = _home_of(real)
        if real.is_dir():
            raise FaultbookError(f"{path}: is a folder, so nothing was written")
        within, drafts = real.relative_to(home), home / _DRAFTS / str(os.getpid())
        (drafts / within).parent.mkdir(parents=True, exist_ok=True)
        self._files.append(file := (drafts / within).open("wb"))
        if real.exists():
            shutil.copymode(real, drafts / within)
        self._moves[drafts / within.parts[0]] = home / within.parts[0]
        return file

    def write(self, files: Mapping[Path, bytes]) -> None:
        for path, content in files.items():
            self.open(path).write(content)

    def finish(self) -> None:
        for file in self._files:
            file.flush()
            os.fsync(file.fileno())
            file.close()
        for draft, place in self._moves.items():
            draft.replace(place)

    def close(self) -> None:
        for file in self._files:
            with contextlib.suppress(OSError):  # a full disk refuses what is left in the buffer
                file.close()


@contextlib.contextmanager
def writing(paths: Iterable[Path]) -> Iterator[Drafts]:
    """Wait for other writers of these paths, and keep the drafts only if the block ends well.

    Read within the block whatever the new content depends on, or another's change may be lost.
    """
    real = [_resolved(path) for path in paths]
    with _turn_to_write(real) as homes:
        drafts = Drafts()
        try:
            yield drafts
            drafts.finish()
        except OSError as error:
            if error.errno in _NO_ROOM or _DRAFTS in str(error.filename):
                error.filename = os.path.commonpath(real)  # it names a draft, or nothing
            raise
        finally:
            drafts.close()
            for home in homes:  # with any that a killed command left
                shutil.rmtree(home / _DRAFTS, ignore_errors=True)


def write_files(files: Mapping[Path, bytes]) -> None:
    with writing(files) as drafts:
        drafts.write(files)


def write_absent(files: Mapping[Path, bytes]) -> list[Path]:
    """Write the files that do not exist yet, and list them."""
    with writing(files) as drafts:
        drafts.write(written := absent(files))
    return list(written)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Fill a folder that is new or empty. Gives False, and writes nothing, for any other."""
    placed = {folder / name: content for name, content in files.items()}
    with writing(placed) as drafts:
        if folder.exists() and any(path.name != _DRAFTS for path in folder.iterdir()):
            return False
        drafts.write(placed)
    return True


def absent(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    return {path: content for path, content in files.items() if not os.path.lexists(path)}


@contextlib.contextmanager
def _turn_to_write(paths: list[Path]) -> Iterator[list[Path]]:
    while True:
        homes = sorted(set(map(_home_of, paths)))  # in one order, so that none wait for each other
        with contextlib.ExitStack() as locks:
            for home in homes:
                locks.enter_context(locked(home))
            if set(homes) == set(map(_home_of, paths)):  # or the last writer made a nearer folder
                yield homes
                return


def _resolved(path: Path) -> Path:
    _home_of(path)  # any complaint spells it as the user did
    return path.resolve()


def _home_of(path: Path) -> Path:
    """Find the nearest folder around a path that exists."""
    home = next(filter(os.path.lexists, path.parents))
    if not home.is_dir():
        raise FaultbookError(f"{home}: is not a folder, so nothing was written")
    return home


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
