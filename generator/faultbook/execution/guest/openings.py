"""Noting whose code opens certain files of the tree."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any


def watch_openings(root: str, paths: list[str]) -> dict[str, list[str]]:
    """Give a table that fills as the run goes on: each file, and the tree's modules on the stack.

    To import a file is not to open it.
    """
    watched = {os.path.normpath(os.path.join(root, path)): path for path in paths}
    openers: dict[str, list[str]] = {}

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(arguments[0], (str, os.PathLike)):
            return
        path, caller = watched.get(os.path.abspath(arguments[0])), sys._getframe(1)
        module = str(caller.f_globals.get("__name__"))
        if path and "importlib._bootstrap" not in module and "_frozen_importlib" not in module:
            openers[path] = sorted({*openers.get(path, ()), *_modules_below(caller, root)})

    sys.addaudithook(audit)
    return openers


def _modules_below(frame: FrameType | None, root: str) -> Iterator[str]:
    while frame:
        if frame.f_code.co_filename.startswith(root + os.sep):
            yield os.path.relpath(frame.f_code.co_filename, root).replace(os.sep, "/")
        frame = frame.f_back
