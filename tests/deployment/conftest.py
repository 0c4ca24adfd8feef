import os
import shutil

import pytest

from tests.helpers import faultbook


@pytest.fixture
def tool():
    def find(name, remedy):
        if path := shutil.which(name):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"{name} is not on PATH: {remedy}")

    return find


@pytest.fixture
def casebook(tmp_path):
    done = faultbook("init", "casebook", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return tmp_path / "casebook"
