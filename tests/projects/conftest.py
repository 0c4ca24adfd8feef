"""Projects that are really installed, from the real index. They share one cache, for speed."""

import pytest

from faultbook.execution.environments.pythons import find_python
from faultbook.execution.environments.uv import InstallError
from tests.projects.shop import Shop


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    return (folder.parent if folder.name.startswith("popen-") else folder) / "projects-cache"


@pytest.fixture(autouse=True)
def no_downloaded_pythons(monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")


@pytest.fixture
def shop(repo, book, cache_dir):
    return Shop(repo, book, cache_dir)


@pytest.fixture
def python_38():
    try:
        return find_python("3.8")
    except InstallError:
        pytest.skip("this machine has no Python 3.8")
