"""Removes a run's folder, whatever the run did to it."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
import sys


def remove(top: str) -> None:
    """Remove a tree, even one that a run has locked or nested too deep for `shutil.rmtree`."""
    spare_names = itertools.count()
    pending, emptied = [top], []
    while pending:
        emptied.append(pending.pop())
        for entry in _entries(emptied[-1]):
            with contextlib.suppress(OSError):
                if not _is_folder(entry):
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


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as scan:
            return list(scan)
    except OSError:
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag:
        return False  # a junction, whose target is not ours
    return entry.is_dir(follow_symlinks=False)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        if sys.platform != "win32":
            raise
        os.chmod(path, stat.S_IWRITE)  # Windows does not remove a read-only file
        os.unlink(path)
