"""The folders of the cache that take long to make: environments, builds and their materials."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from faultbook.base.folders import make_cache_folder
from faultbook.execution.environments.uv import InstallError

T = TypeVar("T")

_FOLDER = "environments"
_LOCKS = "locks"
_FINISHED = "faultbook-finished"  # written last, and touched at each use
_KEPT_UNUSED_SECONDS = 14 * 24 * 3600


def name_for(kind: str, *ingredients: object) -> str:
    """Name a folder for all that it is made from, so that any change makes another."""
    digest = hashlib.sha256(json.dumps(ingredients, sort_keys=True, default=str).encode())
    return f"{kind}-{digest.hexdigest()[:16]}"


def stored(
    cache_dir: Path, name: str, *, make: Callable[[Path], object], read: Callable[[Path], T | None]
) -> T:
    """Read a folder, and first make it if no process has.

    `read` gives None for one that is of no use, as when it was restored on another machine.
    """
    folder = cache_dir.absolute() / _FOLDER / name
    if (found := _if_finished(folder, read)) is not None:
        return found
    with locked(cache_dir, name):
        if (found := _if_finished(folder, read)) is not None:  # by the process that we waited for
            return found
        shutil.rmtree(folder, ignore_errors=True)
        try:
            make(folder)
            if (found := read(folder)) is None:
                raise InstallError("its interpreter does not start")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / _FINISHED).touch()
    _remove_unused(folder.parent)
    return found


@contextlib.contextmanager
def locked(cache_dir: Path, name: str) -> Iterator[None]:
    from filelock import FileLock  # slow to import, and most commands make nothing

    make_cache_folder(cache_dir)
    (cache_dir / _FOLDER / _LOCKS).mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir / _FOLDER / _LOCKS / name):
        yield


def finished_folders(cache_dir: Path, kind: str) -> list[Path]:
    marks = (cache_dir.absolute() / _FOLDER).glob(f"{kind}-*/{_FINISHED}")
    return sorted(mark.parent for mark in marks)


def mark_as_used(folder: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(folder / _FINISHED)


def _if_finished(folder: Path, read: Callable[[Path], T | None]) -> T | None:
    if not (folder / _FINISHED).exists():
        return None
    mark_as_used(folder)
    return read(folder)


def _remove_unused(folders: Path) -> None:
    for mark in folders.glob(f"*/{_FINISHED}"):
        with contextlib.suppress(OSError):
            if time.time() - mark.stat().st_mtime > _KEPT_UNUSED_SECONDS:
                mark.unlink()
                shutil.rmtree(mark.parent)
                (folders / _LOCKS / mark.parent.name).unlink()
