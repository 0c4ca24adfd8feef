"""Hold today's code to version 0.1.0.

That version sealed and saved the records in `casebook/`, and wrote all of `written/`. Neither
folder is ever regenerated: a failure here means that something which users have stored broke.
"""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.commands.invoking import invoke, report, statuses
from tests.helpers import faultbook

HERE = Path(__file__).parent
WRITTEN = HERE / "written"
SUBMISSION = "REFUND-1-ada-43c4ed81"
# These depend on the machine, its Python, or the cache.
INCIDENTAL = {"elapsed_ms", "isolation", "stderr", "executed", "cached"}
BLOCKS = {
    "cases/refund-1": "header banner scoreboard example story checks programs about footer",
    f"submissions/{SUBMISSION.lower()}": "header banner task source review checks about footer",
}


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    root = shutil.copytree(HERE / "casebook", tmp_path_factory.mktemp("release") / "book")
    with (root / "mkdocs.yml").open("a") as config:
        config.write("      encoding: cp1252\n")  # the changelog's step; TAGS-1 was saved so
    return SimpleNamespace(root=root)


@pytest.fixture(scope="module")
def site(book):
    done = faultbook("build", "--strict", cwd=book.root)
    assert done.returncode == 0, done.stderr
    return book.root / "site"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def assert_still_holds(old, new, place=""):
    """Require every old field, with its old value. New fields are allowed."""
    assert type(new) is type(old), place
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), place
        for key in old.keys() - INCIDENTAL:
            assert_still_holds(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_still_holds(*pair, f"{place}[{index}]")
    else:
        assert new == old, place


@pytest.mark.parametrize("command", ["check", "grade REFUND-1 ada.py"])
def test_the_json_reports_are_the_same(book, command):
    old = json.loads((WRITTEN / f"{command.split()[0]}.json").read_bytes())
    assert_still_holds(old, report(book, *command.split()))


def test_the_junit_report_is_the_same(book):
    old, new = (WRITTEN / "check.xml").read_text(), invoke(book, "check", "--format", "junit").out
    assert re.sub(r' time="[^"]*"', "", new) == re.sub(r' time="[^"]*"', "", old)


def test_the_gradebook_is_the_same(book):
    done = invoke(book, "grade", "REFUND-1", "ada.py", "--format", "csv")
    assert (done.code, done.out) == (1, (WRITTEN / "grade.csv").read_text())


def test_sealing_and_saving_again_change_nothing(book):
    assert invoke(book, "seal").code == 0
    invoke(book, "grade", "REFUND-1", "ada.py", "--save", "--public")
    assert files_in(book.root / "records") == files_in(HERE / "casebook" / "records")


def test_the_export_is_the_same(book, tmp_path):
    assert invoke(book, "export", tmp_path, "--split", "train=0.5,test=0.5").code == 0
    assert files_in(tmp_path) == files_in(WRITTEN / "export")


@pytest.mark.parametrize(("folder", "more"), [("export", []), ("site", [SUBMISSION])])
def test_old_exports_and_downloads_keep_their_statuses(book, folder, more):
    verified = dict.fromkeys(["AGE-1", "REFUND-1", "TAGS-1", *more], "verified")
    assert statuses(book, "check", WRITTEN / folder) == verified | {"OLD-1": "withdrawn"}


def test_every_url_and_anchor_is_still_there(site):
    for url in (WRITTEN / "urls.txt").read_text().split():
        file, _, anchor = url.partition("#")
        content = (site / file).read_bytes()
        assert not anchor or f'id="{anchor}"'.encode() in content, url
    assert not (site / "cases" / "secret-1").exists()


def test_the_downloads_hold_the_same_records(site):
    for name, content in files_in(WRITTEN / "site").items():
        assert json.loads((site / name).read_bytes()) == json.loads(content)


@pytest.mark.parametrize("url", BLOCKS)
def test_an_override_keeps_its_blocks_and_variables(site, url):
    page = (site / url / "index.html").read_text(encoding="utf-8")
    assert set(re.findall(r'data-block="(\w+)"', page)) == set(BLOCKS[url].split())
    assert re.search(r'href="\.\./\.\./">REFUND-1(-ada-\w+)? is verified, for \w+</a>', page)
    assert 'href="#owner"' in page
