import re
import shutil
import tarfile
import zipfile

import pytest

from tests.deployment.environments import Environment, build_distribution, run
from tests.helpers import ROOT, run_module, slow

SOURCES = ROOT / "generator"


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "environment")


def working_casebook(environment, folder):
    """Returns the requirement that `init` wrote."""
    where = "import faultbook; print(faultbook.__file__)"
    assert str(environment.packages) in environment.run("python", "-c", where, cwd=folder).stdout
    environment.run("faultbook", "init", "book", cwd=folder)
    book = folder / "book"
    assert "1 verified" in environment.run("faultbook", "check", cwd=book).stdout
    environment.run("faultbook", "build", "--strict", cwd=book)
    assert "have no page" in (book / "site/cases/example-1/index.html").read_text(encoding="utf-8")
    assert (book / "site/schemas/case-yml.schema.json").is_file()
    return (book / "requirements.txt").read_text().splitlines()[-1]


def test_a_wheel_made_from_the_sdist_has_every_file_of_the_package(tmp_path):
    with tarfile.open(build_distribution("sdist", tmp_path)) as sdist:
        sdist.extractall(tmp_path / "unpacked", filter="data")
    [source] = (tmp_path / "unpacked").iterdir()
    with zipfile.ZipFile(build_distribution("wheel", tmp_path, source)) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (path for path in SOURCES.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
    assert packed == {path.relative_to(SOURCES).as_posix() for path in files}


@slow("installs")
def test_installed_from_a_wheel(environment, tmp_path):
    wheel = build_distribution("wheel", tmp_path)
    environment.install(wheel, cwd=tmp_path)
    assert working_casebook(environment, tmp_path) == f"faultbook @ {wheel.as_uri()}"


@slow("installs")
def test_installed_from_a_git_url(environment, tmp_path, tool):
    git, origin = tool("git", "install it"), tmp_path / "origin"
    shutil.copytree(SOURCES, origin / "generator")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, origin)
    author = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*author, "commit", "-m", "All")):
        run(git, *command, cwd=origin)
    commit = run(git, "rev-parse", "HEAD", cwd=origin).stdout.strip()

    environment.install(f"git+{origin.as_uri()}", cwd=tmp_path)
    assert working_casebook(environment, tmp_path) == f"git+{origin.as_uri()}@{commit}"
    environment.install("--dry-run", "-r", "requirements.txt", cwd=tmp_path / "book")


def test_the_site_builds_under_properdocs(casebook):
    done = run_module("properdocs", "build", "--strict", cwd=casebook)
    assert done.returncode == 0, done.stderr
    assert (casebook / "site/cases/example-1/index.html").is_file()


def test_nothing_installs_faultbook_by_its_bare_name():
    bare = re.compile(r"\b(install|uvx|pipx run|uv add)( +-\S+)* +['\"]?faultbook(?![\w/-]| *@)")
    folders = (ROOT / "docs", ROOT / ".github", SOURCES / "faultbook" / "scaffold")
    files = [ROOT / "README.md", *(path for folder in folders for path in folder.rglob("*.*"))]
    texts = {path: path.read_text("utf-8", "replace") for path in files if path.is_file()}
    assert [path for path, text in texts.items() if bare.search(text)] == []
