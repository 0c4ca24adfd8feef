import pytest
from faultbook.scaffold.dependencies import read_project, requirements_for_tests

from faultbook.base.errors import FaultbookError
from faultbook.config.options import Options
from faultbook.scaffold.repository import repository_options
from tests.execution.wheels import offer_wheels
from tests.repositories.making import Repo

DECLARATIONS = {
    "extras that name the project": (
        {
            "pyproject.toml": """
                [project]
                name = "My.Shop"
                dependencies = ["attrs>=22"]
                [project.optional-dependencies]
                cli = ["click"]
                docs = ["sphinx"]
                Tests = ["my-shop[cli,tests]", "pytest>=8"]
                """
        },
        ["attrs>=22", "click", "pytest>=8"],
    ),
    "groups": (
        {
            "pyproject.toml": """
                [dependency-groups]
                base = ["pretend"]
                test = [{include-group = "base"}, "tomli; python_version<'3.11'"]
                dev = ["nox", "rich"]
                """
        },
        ["pretend", "tomli; python_version<'3.11'", "pytest"],
    ),
    "one file for all development": (
        {
            "pyproject.toml": "[project]\nname='shop'\noptional-dependencies={cli=['click']}",
            "requirements.txt": b"\xef\xbb\xbf-e .[cli]\r\nmkdocs==1\r\n# Tests\r\n-r ci/more.txt",
            "ci/more.txt": "trio==1 \\\n  --hash=sha256:00\n-c pins.txt\n-e ./libs/a",
            "ci/pins.txt": "",
        },
        ["click", "trio==1", "-c ../ci/pins.txt", "../libs/a", "pytest"],
    ),
    "poetry": (
        {
            "pyproject.toml": """
                [tool.poetry.dependencies]
                python = "^3.9"
                a = "^1.2"
                b = {version = "^0.4.1", extras = ["x"]}
                [tool.poetry.group.dev.dependencies]
                c = "~2.1.3"
                d = "*"
                black = "24.1"
                """
        },
        ["a>=1.2,==1.*", "b[x]>=0.4.1,==0.4.*", "c>=2.1.3,==2.1.*", "d", "pytest"],
    ),
    "setup.cfg": (
        {"setup.cfg": "[options]\ninstall_requires =\n a\n[options.extras_require]\ntesting = b"},
        ["a", "b", "pytest"],
    ),
    "setup.py and tox": (
        {
            "setup.py": "NEEDS = ['a']\nsetup(install_requires=NEEDS, version=find_it())",
            "tox.ini": "[testenv]\ndeps =\n pytest\n py38: old\n -r{toxinidir}/ci.txt",
            "ci.txt": "b",
        },
        ["a", "pytest", "b"],
    ),
    "nothing": ({}, ["pytest"]),
}


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "My Shop")


def options_of(repo, said=None):
    repo.commit()
    book = repo.root / "book"
    return repository_options(
        repo.root, book, Options(cache_dir=book / ".cache"), ([] if said is None else said).append
    )


@pytest.mark.parametrize(("files", "expected"), DECLARATIONS.values(), ids=DECLARATIONS)
def test_requirements_are_found_however_they_are_declared(repo, files, expected):
    repo.write(files)
    assert requirements_for_tests(read_project(repo.root), repo.root / "book") == expected


def test_a_file_that_cannot_be_read_is_named(repo):
    repo.write({"pyproject.toml": "[project"})
    with pytest.raises(FaultbookError, match=r"pyproject\.toml: "):
        read_project(repo.root)


def test_a_plain_project_gets_only_what_has_no_default(repo):
    repo.write({"src/shop/__init__.py": "", "tests/test_a.py": "URL = 'http://localhost'"})
    assert options_of(repo) == {
        "repos": {"my-shop": {"path": "..", "environment": "my-shop"}},
        "environments": {"my-shop": {"requirements": ["pytest"]}},
    }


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


def test_what_the_tests_need_beyond_packages_is_noticed(repo):
    pyproject = """
        [project]
        name = "shop"
        requires-python = ">=3.29"
        [tool.setuptools]
        package-dir = {"" = "lib"}
        [tool.setuptools_scm]
        version_file = "lib/shop/_version.py"
        """
    repo.write({"lib/shop/__init__.py": "V = version('Shop')", "pyproject.toml": pyproject})
    repo.write({"lib/shop/testing/__init__.py": "", "tests/conftest.py": "import http.server"})
    options = options_of(repo)
    entry = options["repos"]["shop"]
    assert (entry["import_from"], entry["test_paths"][-1]) == (["lib"], "!/lib/shop/testing/")
    assert list(entry["files"]) == ["lib/shop/_version.py", "lib/shop-0.0.0.dist-info/METADATA"]
    needs = {"python": "3.29", "requirements": ["pytest"], "loopback": True}
    assert options["environments"]["shop"] == needs


def test_declared_plugins_are_asked_for_unless_they_only_report(repo, tmp_path, monkeypatch):
    offer_wheels(tmp_path, monkeypatch, ["pytest-8", "pytest_mock-1", "pytest_cov-1"])
    repo.write({"requirements-test.txt": "pytest-mock\npytest-cov"})
    assert options_of(repo)["repos"]["my-shop"]["pytest_args"] == ["-p", "pytest_mock"]

    repo.write({"requirements-test.txt": "absent"})
    assert "absent" in options_of(repo, said := [])["environments"]["my-shop"]["requirements"]
    assert any("cannot be made" in line for line in said)


@pytest.mark.parametrize(
    ("argument", "declared", "expected"),
    [
        ("path", "pytest>=8", ["pytest>=8", "pytest<9"]),
        ("path", "pytest>=9", ["pytest>=9"]),
        ("collection_path", "pytest>=8", ["pytest>=8"]),
    ],
)
def test_pytest_is_held_back_for_a_history_that_needs_it(repo, argument, declared, expected):
    repo.commit(files={"tests/conftest.py": f"def pytest_ignore_collect({argument}, config): ..."})
    repo.write({"tests/conftest.py": "", "requirements-test.txt": declared})
    assert options_of(repo)["environments"]["my-shop"]["requirements"] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.cfg", "[tool:pytest]\naddopts = {}"),
        (".pytest.ini", "[pytest]\naddopts = {}"),
        ("pytest.toml", "[pytest]\naddopts = '{}'"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '{}'"),
    ],
)
def test_only_the_flags_that_choose_tests_are_carried_over(repo, name, text):
    flags = '-ra --cov shop -m "not slow" --color=yes --deselect=tests/a.py -p pytester'
    repo.write({name: text.format(flags)})
    kept = ["-m", "not slow", "--deselect=tests/a.py", "-p", "pytester"]
    assert options_of(repo)["repos"]["my-shop"]["pytest_args"] == kept


def test_a_table_of_pytest_s_in_the_wrong_shape_is_passed_over(repo):
    repo.write({"pyproject.toml": "[[tool.pytest.ini_options]]", "pytest.toml": "pytest = 1"})
    [entry] = options_of(repo)["repos"].values()
    assert "pytest_args" not in entry
