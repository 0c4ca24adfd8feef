import contextlib
import os
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from faultbook.execution.runner import Runner
from tests.execution.support import environment


@pytest.fixture(scope="module")
def forked():
    with contextlib.closing(Runner(environment("auto"), None)) as runner:
        yield runner


@pytest.fixture(scope="module")
def plain():
    with contextlib.closing(Runner(environment("off"), None)) as runner:
        yield runner


@pytest.fixture
def start():
    """Makes runners, and closes them."""
    with contextlib.ExitStack() as stack:
        yield lambda environment, cache=None: stack.enter_context(
            contextlib.closing(Runner(environment, cache))
        )


@pytest.fixture
def make_venv():
    def make(folder):
        venv.create(folder, symlinks=os.name != "nt")
        packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
        return SimpleNamespace(python=str(folder), packages=Path(packages))

    return make
