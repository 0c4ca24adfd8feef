"""Which packages and which Python a version gets."""

import json
import sys

import pytest

from tests.execution.wheels import write_wheels
from tests.helpers import slow
from tests.projects.shop import BUG, FIX, pyproject, total_test

pytestmark = slow("projects")

OWN = "{}.{}".format(*sys.version_info)
NO_PACKAGE = "[tool.uv]\npackage = false\n"


def needs(*lines):
    return pyproject(f"dependencies = {json.dumps(lines)}\n{NO_PACKAGE}", backend="")


def has_six(version):
    return total_test(f"assert six.__version__ == {version!r}", imports="import six")


def test_an_old_commit_gets_the_python_and_the_packages_of_its_day(shop, python_38):
    setup = "from setuptools import setup\n"
    setup += "setup(name='shop', py_modules=['shop'], **dict(install_requires=['six']))"
    test = total_test(
        "assert (six.__version__, pytest.__version__) == ('1.14.0', '5.3.5') or CURRENT",
        "CURRENT or __import__('pkg_resources')",
        "assert sys.version_info[:2] == (3, 8) or CURRENT",
        imports="import pytest, six, sys\nfrom shop import CURRENT",
    )
    shop.fix(
        {"setup.py": setup, "shop.py": f"{BUG}CURRENT = False"},
        {"shop.py": f"{FIX}CURRENT = False", "tests/test_shop.py": test},
        "2020-02-01",
    )
    shop.repo.commit(files={"shop.py": f"{FIX}import six\nCURRENT = six.__version__ > '1.16'"})
    shop.captured("HEAD~")


def test_a_commit_older_than_any_python_keeps_its_own_dependencies(shop, python_38):
    shop.configure({"watch": False})
    shop.fix_total({"requirements.txt": "six"}, has_six("1.10.0"), "2016-06-01")
    assert shop.run("capture", "HEAD").code == 0


LOCKS = {
    "uv.lock": """
        [[package]]
        name = "six"
        version = "1.12.0"
        resolution-markers = ["python_full_version >= '3'"]
        [[package]]
        name = "six"
        version = "1.10.0"
        resolution-markers = ["python_full_version < '3'"]
        """,
    "pylock.toml": '[[packages]]\nname = "six"\nversion = "1.12.0"',
    "poetry.lock": '[[package]]\nname = "Six"\nversion = "1.12.0"\npython-versions = "*"',
    "requirements-test.txt": b"\xef\xbb\xbfsix==1.12.0 \\\r\n  --hash=sha256:00 # Pinned\r\n",
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_decides_the_versions(shop, name):
    shop.fix_total({"pyproject.toml": needs("six"), name: LOCKS[name]}, has_six("1.12.0"))
    assert "notices" not in shop.captured()


def test_a_lock_that_cannot_be_met_is_told_of(shop):
    files = {"pyproject.toml": needs("six==1.13.0"), "pylock.toml": LOCKS["pylock.toml"]}
    shop.fix_total(files, has_six("1.13.0"))
    assert "six 1.13.0 for 1.12.0" in shop.captured()["notices"][0]


def test_each_version_has_its_own_dependencies_so_an_upgrade_can_be_the_fix(shop):
    fix = {"pyproject.toml": needs("six==1.13.0"), "tests/test_shop.py": has_six("1.13.0")}
    shop.fix({"pyproject.toml": needs("six==1.12.0"), "shop.py": FIX}, fix)
    shop.captured()


def test_so_it_can_in_a_requirements_file_which_the_tests_share(shop):
    fix = {"requirements.txt": "six>=1.13,<1.14", "tests/test_shop.py": has_six("1.13.0")}
    shop.fix({"requirements.txt": "six<1.13", "shop.py": FIX}, fix)
    shop.captured()


def test_a_newer_test_dependency_is_no_fix(shop):
    fix = {"requirements-test.txt": "six==1.13.0", "tests/test_shop.py": has_six("1.13.0")}
    shop.fix({"requirements-test.txt": "six==1.12.0", "shop.py": FIX}, fix)
    assert shop.left_out()["reason"] == "passed-before"


def test_the_environment_adds_and_overrides(shop):
    groups = "[dependency-groups]\ntest = ['absent-from-every-index']\npg = ['six==1.13.0']"
    test = total_test(
        "assert (six.__version__, os.environ['RATE']) == ('1.12.0', '20')", imports="import os, six"
    )
    shop.fix_total({"pyproject.toml": groups}, test)
    commit = shop.left_out()
    assert "absent-from-every-index" in commit["detail"] and "`groups`" in commit["remedy"]
    shop.configure(groups=["pg", "gq"], requirements=["six==1.12.0"], variables={"RATE": 20})
    assert shop.captured()["notices"] == ["as the fix is installed, it has no group or extra `gq`"]


def test_a_workspace_s_member_comes_from_the_same_commit_and_never_from_an_index(shop):
    workspace = "[tool.uv.workspace]\nmembers = ['packages/*']\n"
    workspace += "[tool.uv.sources]\nsix = {workspace = true}\n"
    before = {
        # dateutil depends on six too.
        "pyproject.toml": needs("six", "python-dateutil")
        + 'required-version = "<0.1"\n'
        + workspace,
        "packages/six/pyproject.toml": pyproject(name="six"),
        "packages/six/src/six.py": BUG,
        "shop.py": "from six import total",
    }
    test = total_test("assert version('six') == '1'", imports="from importlib.metadata import *")
    shop.fix(before, {"packages/six/src/six.py": FIX, "tests/test_shop.py": test})
    shop.captured()


def test_an_index_with_no_dates_is_used_and_told_of(shop, tmp_path):
    write_wheels(tmp_path / "index/nut", ["nut-1"])
    (tmp_path / "index/nut/index.html").write_text('<a href="nut-1-py3-none-any.whl">nut</a>')
    index = f"[[tool.uv.index]]\nname = 'own'\nurl = '{(tmp_path / 'index').as_uri()}'\n"
    index += "explicit = true\n[tool.uv.sources]\nnut = {index = 'own'}"
    shop.configure(python=OWN)
    shop.fix_total({"pyproject.toml": needs("nut") + index}, total_test("import nut"), "2025-12-01")
    assert "the index has no dates for nut" in shop.captured()["notices"][0]


def test_a_wheel_in_the_repository_is_installed(shop):
    write_wheels(shop.repo.root / "vendor", ["nut-1"])
    shop.fix_total(
        {"requirements.txt": "./vendor/nut-1-py3-none-any.whl"}, total_test("import nut")
    )
    shop.captured()


def test_a_patch_never_decides_what_is_downloaded(shop):
    shop.repo.commit(files={"pyproject.toml": needs(), "shop.py": BUG, "tests/test_shop.py": ""})
    shop.repo.write({"pyproject.toml": needs("six"), "shop.py": f"import six\n{FIX}"})
    shop.repo.write({"tests/test_shop.py": total_test()})
    done = shop.run("capture")
    assert done.code == 1
    assert "No module named 'six'" in done.out and "`requirements`" in done.out


def test_current_gets_a_new_dependency_and_is_an_error_without_it(shop):
    shop.fix_total({"pyproject.toml": needs()})
    shop.captured()
    shop.repo.write({"shop.py": f"import six\n{BUG}"})
    record = shop.checked()
    assert record["status"] == "error" and "imports `six`" in str(record["problems"])
    assert "superseded" not in shop.run("check").out
    shop.repo.write({"pyproject.toml": needs("six")})
    assert shop.checked()["status"] == "regressed"
    shop.repo.write({"pyproject.toml": "[project"})
    record = shop.checked()
    assert record["status"] == "error" and "pyproject.toml: " in str(record["problems"])


def test_a_python_that_cannot_be_had_is_named(shop):
    shop.fix_total({"pyproject.toml": pyproject("requires-python = '<3.7'")})
    assert "needs Python <3.7" in shop.left_out()["detail"]


@pytest.mark.parametrize(
    ("listed", "added"),
    [
        ("six\n-e ./libs/six", []),
        ("-e ./libs/six\n-e git+https://example.com/shop@1#egg=shop", []),
        ("six", ["-e ../shop/libs/six"]),
    ],
)
def test_the_repository_s_own_packages_are_never_handed_to_uv(shop, listed, added):
    shop.configure(requirements=added)
    files = {"libs/six/pyproject.toml": pyproject(name="six"), "libs/six/six.py": ""}
    files |= {"pyproject.toml": pyproject("dependencies = ['six']"), "requirements-dev.txt": listed}
    test = total_test(
        "assert [each.version for each in distributions(name='six')] == ['1']",
        imports="from importlib.metadata import distributions",
    )
    shop.fix_total(files, test)
    shop.captured()


def test_a_solution_that_adds_what_the_fix_added_gets_it(shop):
    fix = {"pyproject.toml": needs("six"), "shop.py": f"import six\n{FIX}"}
    shop.fix({"pyproject.toml": needs(), "shop.py": BUG}, fix | {"tests/test_it.py": total_test()})
    shop.book.write("own.patch", shop.repo.git("diff", "HEAD~") + "\n")
    assert shop.run("grade", shop.captured()["id"], "own.patch").code == 0


def test_current_keeps_an_old_python_until_its_syntax_is_newer(shop, python_38):
    shop.fix_total({"requirements-dev.txt": "pytest==3.6.0"}, day="2018-06-01")
    shop.captured()
    shop.repo.write({"shop.py": f"{BUG}match 1:\n    case _: pass"})
    record = shop.checked()  # and that pytest does not run under a newer one
    assert record["status"] == "error" and "could not start pytest" in str(record["problems"]), (
        record
    )
    shop.repo.write({"requirements-dev.txt": "pytest"})
    assert shop.checked()["status"] == "regressed"
