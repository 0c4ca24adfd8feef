"""What Python 3.8 and 3.9 lack."""

from __future__ import annotations

import os
import sys


def without_prefix(text: str, prefix: str) -> str:
    return text[len(prefix) :] if text.startswith(prefix) else text


def without_suffix(text: str, suffix: str) -> str:
    return text[: -len(suffix)] if text.endswith(suffix) else text


def standard_modules() -> frozenset[str]:
    """Name the modules of the standard library."""
    if sys.version_info >= (3, 10):
        return sys.stdlib_module_names
    library = os.path.dirname(os.__file__)
    folders = filter(os.path.isdir, (library, os.path.join(library, "lib-dynload")))
    names = (name.partition(".")[0] for folder in folders for name in os.listdir(folder))
    return frozenset((*sys.builtin_module_names, *names)) - {"test"}
