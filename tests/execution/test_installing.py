import concurrent.futures
import dataclasses
import os
import subprocess
import sys

import pytest

from faultbook.execution.environments.installing import InstallError, Recipe, install
from tests.execution.wheels import offer_wheels


@pytest.fixture
def make(tmp_path, monkeypatch):
    offer_wheels(tmp_path, monkeypatch, ["nut-1", "nut-2", "Big_Bolt-1", "pytest-8"])

    def make(*requirements, python=None, with_pytest=False):
        recipe = Recipe(name="shop", python=python, requirements=requirements, root=tmp_path)
        return install(recipe, tmp_path / "cache", with_pytest=with_pytest, say=make.said.append)

    make.said = []
    return make


def test_an_environment_is_made_once_however_many_want_it(make, tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        [made] = set(pool.map(lambda _: make("nut==1", "big-bolt", with_pytest=True), range(3)))
    assert made.packages == ("big-bolt==1", "nut==1", "pytest==8")
    assert made.python.startswith(str(tmp_path / "cache"))
    assert subprocess.check_output([made.python, "-c", "import nut; print(nut.VERSION)"]) == b"1\n"
    assert [line.split()[0] for line in make.said] == ["Making", "Made"]


def test_it_is_made_again_when_an_included_file_changes_or_it_is_damaged(make, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/test.txt").write_text("# ours\n-r base.txt  # theirs\n")
    (tmp_path / "sub/base.txt").write_text("nut==1", encoding="utf-16")
    assert make("-r sub/test.txt").packages == ("nut==1",)
    (tmp_path / "sub/base.txt").write_text("nut==2")
    made = make("-r sub/test.txt")
    assert made.packages == ("nut==2",)
    os.remove(made.python)
    assert make("-r sub/test.txt") == made


def test_an_interpreter_that_lacks_nothing_is_used_as_it_is(make, tmp_path):
    assert make(with_pytest=True).python == sys.executable
    assert not (tmp_path / "cache").exists()


def test_a_virtual_environment_gets_pytest_in_a_copy(make):
    theirs = make("nut==1")
    folder = os.path.dirname(os.path.dirname(theirs.python))
    assert make(python=folder, with_pytest=True).packages == ("nut==1", "pytest==8")
    same = make(python=folder)
    assert (same.python, same.packages) == (theirs.python, theirs.packages)
    assert (theirs.packages_for(set()), same.packages_for(set())) == (["nut==1"], [])
    assert same.packages_for({"nut", "absent"}) == ["nut==1"]


def test_an_import_of_a_namespace_names_none_of_its_packages(make, tmp_path):
    for name, module in {"money": "acme/money", "merger": "acme/merger", "nut": "nut/a"}.items():
        (info := tmp_path / "packages" / f"{name}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "RECORD").write_text(f"{module}.py,,\n")
    theirs = dataclasses.replace(
        make(with_pytest=True),
        packages=("merger==1", "money==1", "nut==1"),
        package_folders=(str(tmp_path / "packages"),),
    )
    assert theirs.packages_for({"acme", "nut"}) == ["nut==1"]


@pytest.mark.parametrize("place", ["me:Hush@127.0.0.1:9", "127.0.0.1:9/Hush", "127.0.0.1:9/Hush;a"])
def test_no_part_of_a_url_that_could_be_a_token_is_in_a_message(make, place, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(InstallError) as refusal:
        make(f"nut @ http://{place}/nut-1-py3-none-any.whl?k=Hush")
    assert "127.0.0.1:9/…/nut-1-py3-none-any.whl" in str(refusal.value)
    assert "Hush" not in str(refusal.value)


def test_a_version_is_found_on_the_path(make, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(os.path.realpath(sys.executable)))
    version = "{}.{}".format(*sys.version_info)
    made = make(python=version)
    assert made.version.startswith(version) and made.packages == ()


@pytest.mark.parametrize(
    ("requirement", "python", "cause"),
    [
        ("nut==3", None, "no version of nut==3"),
        ("-r absent.txt", None, "`absent.txt`: No such file"),
        ("nut", "/no/python", "`python` is not a version, an interpreter"),
    ],
)
def test_one_that_cannot_be_made_says_why_and_names_no_folder(
    make, tmp_path, requirement, python, cause
):
    with pytest.raises(InstallError, match=f"`shop` cannot be made: .*{cause}") as error:
        make(requirement, python=python)
    assert str(tmp_path) not in str(error.value)
    assert not list(tmp_path.glob("cache/environments/shop-*"))
