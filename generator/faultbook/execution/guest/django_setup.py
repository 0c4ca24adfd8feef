"""Configuring Django as a project's own `manage.py` or `runtests.py` does."""

from __future__ import annotations

import importlib
import os
import sys


class _Configured(BaseException):
    """The script has chosen its settings, and is about to use them."""


def configure_by(script: str) -> None:
    """Run the script until it sets Django up. pytest-django does the rest."""
    import runpy

    def stop(*_: object, **__: object) -> None:
        raise _Configured

    django = vars(importlib.import_module("django"))
    real, arguments = django["setup"], sys.argv[:]
    django["setup"] = stop
    sys.argv[:] = [script, "test"] if os.path.basename(script) == "manage.py" else [script]
    sys.path.insert(0, os.path.dirname(script))
    try:
        runpy.run_path(script, run_name="__main__")
    except _Configured:
        pass
    finally:
        django["setup"], sys.argv[:] = real, arguments
