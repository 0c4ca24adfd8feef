import pytest

from faultbook.base.errors import FaultbookError
from faultbook.config.options import Options
from faultbook.scaffold.repository import repository_options
from tests.repositories.making import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "My Shop")


def options_of(repo, files=None):
    repo.commit(files=files)
    return repository_options(repo.root, repo.root / "book", Options())


def test_a_plain_project_is_installed_and_nothing_is_guessed(repo):
    files = {"pyproject.toml": "[project]\nname = 'Till'\ndependencies = ['six']"}
    assert options_of(repo, files) == {"repos": {"till": {"path": "..", "install": True}}}


def test_projects_below_the_top_are_named(repo):
    folders = ("api", "libs/sdk", "docs", "api/inner")
    options = options_of(repo, {f"{folder}/setup.py": "" for folder in folders})
    assert options["repos"]["my-shop"]["install"] == ["api", "libs/sdk"]


def test_a_file_that_cannot_be_read_is_named(repo):
    with pytest.raises(FaultbookError, match=r"pyproject\.toml: "):
        options_of(repo, {"pyproject.toml": "[project"})


def test_a_repository_in_another_language_is_told_so(repo):
    with pytest.raises(FaultbookError, match="is written in Go"):
        options_of(repo, {"main.go": "", "main_test.go": "", "release.py": ""})
    assert options_of(repo, {"tests/test_main.py": ""})["repos"]


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@example.com:acme/shop.git", "https://example.com/acme/shop"),
        ("ssh://git@example.com:22/acme/shop", "https://example.com/acme/shop"),
        ("https://me:secret@example.com/acme/shop.git/", "https://example.com/acme/shop"),
        ("/srv/git/shop.git", None),
    ],
)
def test_the_url_comes_from_the_remote_without_its_password(repo, remote, url):
    repo.git("remote", "add", "origin", remote)
    assert options_of(repo)["repos"]["my-shop"].get("url") == url


@pytest.mark.parametrize(
    ("files", "services"),
    [
        ({"tests/conftest.py": "import psycopg"}, ["postgres"]),
        ({"site/settings.py": "ENGINE = 'django.db.backends.postgresql'"}, ["postgres"]),
        ({"tests/test_a.py": "redis.Redis()"}, ["redis"]),
        ({".github/workflows/ci.yml": "image: postgres:16\nimage: redis"}, ["postgres", "redis"]),
        ({"tests/test_a.py": "import fakeredis; URL = 'redis://a'"}, None),
        ({"tests/settings.py": "'django.db.backends.sqlite3', 'backends.postgresql'"}, None),
        ({"shop.py": "import psycopg, redis"}, None),
    ],
)
def test_a_service_is_added_if_the_tests_plainly_need_it(repo, files, services):
    options = options_of(repo, {"requirements.txt": "psycopg\nredis", **files})
    assert options.get("environments", {}).get("my-shop", {}).get("services") == services
