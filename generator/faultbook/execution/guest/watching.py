"""Load a solution, and note each function of certain packages that it uses."""

from __future__ import annotations

import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any


def load_watched(source: str, namespace: dict[str, Any], packages: list[str]) -> None:
    """Run the source in a module's namespace. The notes go to the import log."""
    log = os.open(os.environ["FAULTBOOK_IMPORT_LOG"], os.O_WRONLY | os.O_APPEND)
    noted: set[CodeType] = set()

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event != "call" or frame.f_code in noted:
            return
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] not in packages:
            return
        name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name).partition(".<")[0]
        defined = frame.f_globals.get(name.partition(".")[0])
        # The tests may call it too, to compare with.
        if defined is not None and _is_used_by(namespace, defined, frame):
            noted.add(frame.f_code)
            os.write(log, f"{module}:{name}\n".encode())

    threading.setprofile(watch)
    sys.setprofile(watch)
    exec(compile(source, "<solution>", "exec", dont_inherit=True), namespace)


def _is_used_by(namespace: dict[str, Any], defined: object, frame: FrameType | None) -> bool:
    if threading.current_thread() is not threading.main_thread():
        return True
    while frame and frame.f_globals is not namespace:
        frame = frame.f_back
    return frame is not None or any(value is defined for value in namespace.values())
