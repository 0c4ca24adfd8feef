"""What is read from a project's files, with nothing installed."""

import textwrap

import pytest

from faultbook.base.trees import Tree
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.gathering import Gathering
from faultbook.execution.projects.groups import Groups

PYTHON = Python("python", "3.11.2")
TOX = """
    [tox]
    envlist = py{310,311}-dj{42, 50,main}, docs
    [base]
    deps = six
    [main]
    deps =
        https://example.com/django.zip
        other
    [testenv]
    deps =
        {[base]deps}
        dj42: Django<5
        dj50,dj51: Django>=5
        djmain: {[main]deps}
        !py310: new
        docs: sphinx
        -r{toxinidir}/ci.txt
        {env:MORE:}
    """
LISTS = {
    "groups": (
        {
            "pyproject.toml": """
                [dependency-groups]
                base = ["pretend", {include-group = "Test"}]
                Test = [{include-group = "base"}, "tomli; python_version<'3.11'", "pytest>=8"]
                dev = ["nox"]
                """
        },
        {"pretend", "pytest>=8"},
    ),
    "files": (
        {
            "requirements/test.txt": "# Tests\n-r ../ci/more.txt\n--no-binary :all:",
            "ci/more.txt": "trio==1 \\\n  --hash=sha256:00\n-c pins.txt\n-e .",
            "ci/pins.txt": "unused==2",
        },
        {"trio"},
    ),
    "poetry": (
        {
            "pyproject.toml": """
                [tool.poetry.group.test.dependencies]
                a = "^1.2"
                b = {version = "^0.4.1", extras = ["x"]}
                c = [{version = "~2.1.3", python = "^3.8"}, {version = "1", python = "~2.7 || <3"}]
                d = "*"
                """
        },
        {"a==1.*,>=1.2", "b[x]==0.4.*,>=0.4.1", "c==2.1.*,>=2.1.3", "d"},
    ),
    "hatch": ({"pyproject.toml": "[tool.hatch.envs.test]\ndependencies = ['a']"}, {"a"}),
    "setup.py": ({"setup.py": "NEEDS = ['a']\nsetup(tests_require=NEEDS, version=it())"}, {"a"}),
    "tox": ({"tox.ini": TOX, "ci.txt": "b"}, {"six", "Django>=5", "new", "b"}),
    "tox, as an old editor saves it": ({"tox.ini": "\ufeff[testenv]\rdeps =\r a\r"}, {"a"}),
    "tox in TOML": ({"tox.toml": "[env_run_base]\ndeps = ['a']"}, {"a"}),
}


def project_of(files):
    return Project(Tree.of({name: textwrap.dedent(text).encode() for name, text in files.items()}))


def gathered(project, lines):
    gathering = Gathering(PYTHON, {}, lambda _: ())
    gathering.add(lines, project)
    return gathering


@pytest.mark.parametrize(("files", "expected"), LISTS.values(), ids=LISTS)
def test_what_the_tests_need_is_found_however_it_is_declared(files, expected):
    project = project_of(files)
    groups = Groups(project, ())
    lines = groups.for_tests("3.11") + groups.required_by_setup()
    assert set(gathered(project, lines).lines) == expected


@pytest.mark.parametrize(
    "line",
    [
        *("./lib", "-e lib/", "lib @ file:lib", "-e file:///${PROJECT_ROOT}/lib#egg=lib"),
        *("lib @ {root:uri}/lib", "lib[a] @ file:///tmp/any/run/scratch/tree/lib"),
    ],
)
def test_a_folder_of_the_tree_is_never_handed_to_uv(line):
    found = gathered(project_of({"lib/setup.py": ""}), [line])
    assert (found.lines, list(found.projects)) == ([], ["lib"])


@pytest.mark.parametrize("line", ["../beside", "/srv/shop", "shop @ file:///srv/shop"])
def test_nor_is_a_folder_outside_it(line):
    with pytest.raises(InstallError):
        gathered(project_of({}), [line])


@pytest.mark.parametrize(
    ("files", "allowed"),
    [
        ({"pyproject.toml": "[project]\nrequires-python = '>=3.9'"}, ">=3.9"),
        ({"pyproject.toml": "[tool.poetry.dependencies]\npython = '~2.7 || ^3.5'"}, "==3.*,>=3.5"),
        ({"setup.cfg": "[options]\npython_requires = >=3.5.*"}, ">=3.5"),
        ({"setup.py": "setup(python_requires='<3.10')"}, "<3.10"),
    ],
)
def test_the_pythons_that_it_allows(files, allowed):
    assert str(project_of(files).pythons) == allowed
