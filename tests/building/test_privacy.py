"""What a build keeps out of the site, and the links that therefore lead nowhere."""

import json
import shutil
from types import SimpleNamespace

import pytest

from faultbook.building.manifest import BuiltRecord
from faultbook.building.plan import Plan
from faultbook.building.signposts import placeholder_pages
from faultbook.records.catalog import Catalog, Listing, heading_of
from faultbook.records.discovery import discover
from faultbook.records.entries import entries_of
from tests.commands.invoking import invoke
from tests.helpers import CHECKS, FIXED, STORY, json_case
from tests.repositories.making import Repo

SUBMISSION = {"kind": "submission", "id": "s", "task": "T", "source": FIXED, "checks": CHECKS}
PRIVATE = json.dumps(STORY | {"checks": CHECKS, "visibility": "private"})


def plan_of(book):
    sources = discover([str(book.records)], print)
    entries = ((s, i, entry) for s in sources for i, entry in enumerate(entries_of(s, print)))
    return Plan(Catalog([Listing(heading_of(e), s, i) for s, i, e in entries]), None)


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("SECRET", {"case.yml": PRIVATE.replace("title", "titel")}),
        ("SECRET", {"case.yml": PRIVATE[:-1]}),
        ("SECRET", {"case.yml": None}),
        ("SECRET", {"case.yml": PRIVATE, "fixed.py": None}),
        ("other", {"case.yml": '{"id": "secret", "oops": 1, ' + PRIVATE[1:]}),
        ("other", {"case.yml": '{"Id": "secret", ' + PRIVATE[1:]}),
        ("other", {"case.yml": '{"aliases": ["secret"], "oops": 1, ' + PRIVATE[1:]}),
        ("other", {"case.yml": '{"alias": ["secret"], ' + PRIVATE[1:]}),
    ],
)
def test_a_submission_stays_out_while_its_private_folder_cannot_be_read(book, folder, files):
    book.add(SUBMISSION | {"case": "SECRET"})
    book.add_folder(folder, files=files)
    assert plan_of(book).owners == {}


@pytest.mark.parametrize(
    ("right", "wrong"), [("{", "{,"), ('"id"', '"ID"'), ('"title"', '"titel"'), ("NEW", "N W")]
)
def test_a_submission_stays_out_while_its_private_json_cannot_be_read(book, right, wrong):
    book.add(SUBMISSION | {"case": "SECRET"})
    text = json.dumps(json_case("NEW", visibility="private", aliases=["SECRET"]))
    book.write("records/a.json", text.replace(right, wrong, 1))
    assert plan_of(book).owners == {}


def test_only_a_record_that_might_be_its_case_keeps_a_submission_out(book):
    book.add(SUBMISSION | {"case": "ELSEWHERE"})
    book.add_folder("A", oops=1)
    book.add(json_case("B", title=None))
    assert list(plan_of(book).owners) == ["s"]

    book.write("records/torn.json", "{")
    [notice] = plan_of(book).notices
    assert notice.startswith("s: left out") and "torn.json" in notice


def test_a_dead_link_in_a_records_prose_warns_in_every_build(book):
    links = "[a](case:SECRET), [b](case:absent#repair), [c](case:OLD), `[d](case:QUOTED)`"
    book.add_folder("A", root_cause=links)
    book.add_folder("SECRET", visibility="private", repair="[e](case:UNSEEN)")
    book.add_folder("B", aliases=["OLD"])
    first, again = book.run("build"), book.run("build", "--strict")
    assert (first.returncode, again.returncode) == (0, 1)
    for done in (first, again):
        warned = [line for line in done.stderr.splitlines() if line.startswith("WARNING")]
        assert [line.partition("faultbook: ")[2] for line in warned] == [
            f"A: links to `case:{name}`, which is no public case" for name in ("SECRET", "absent")
        ]


def add_private_cases(book):
    failing = [{"name": "hush check", "input": 1, "expected": "hush value"}]
    book.add_folder("HUSH-1", visibility="private", title="hush title", checks=failing)
    book.add_folder("HUSH-2", visibility="private", hush_key=1)
    book.add_folder("HUSH-3", case="visibility: private\ntitle: [hush")
    book.add({"kind": "submission", "id": "hush-4", "case": "HUSH-1", "source": FIXED})
    book.add({"kind": "submission", "id": "hush-7", "case": "HUSH-1"})


def test_a_preview_says_only_that_a_case_is_private(book):
    add_private_cases(book)
    catalog = plan_of(book).catalog
    built = [(x.heading, BuiltRecord("", "error", messages=("hush",))) for x in catalog.listings]
    theme = SimpleNamespace(page=lambda template, url, title, description, **facts: facts)
    facts = [page.render() for page in placeholder_pages(theme, catalog, built, ())]
    assert [set(each) for each in facts] == [{"kind", "is_private"}] * 5


def test_a_job_summary_says_only_that_a_case_is_private(book, monkeypatch):
    repo = Repo(book.root)
    book.add_folder("HUSH-1", visibility="private", title="hush title")
    book.add_folder("HUSH-5", visibility="private")
    repo.commit()
    add_private_cases(book)
    shutil.rmtree(book.records / "HUSH-5")
    book.add_folder("HUSH-6", visibility="private", title="hush title")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := book.root.parent / "summary"))
    done = invoke(book, "check", "--format", "github", "--base", "HEAD")
    assert (done.code, done.out.count("::error title=A private")) == (1, 5)
    assert "a private case" in summary.read_text()
    assert "hush" not in (done.out + summary.read_text()).lower()


def test_an_export_takes_a_case_that_became_private_out_of_older_files(book):
    book.add(json_case("A"))
    book.add(json_case("OLD"))
    invoke(book, "export", "data")
    own = json.dumps(json_case("OLD")) + '\n{"id":"OLD"}\nnotes'
    book.write("data/mine.jsonl", own)
    book.write("data/instances.jsonl", '{"instance_id":"OLD","test_patch":""}\n')
    book.add(json_case("NEW", aliases=["OLD"], visibility="private"), "OLD.json")
    assert invoke(book, "export", "data", "--split", "all=1").code == 0
    left = {path.name: path.read_text() for path in (book.root / "data").iterdir()}
    assert json.loads(left["cases.jsonl"])["id"] == json.loads(left["all.jsonl"])["id"] == "A"
    assert (left["instances.jsonl"], left["mine.jsonl"]) == ("", own)


def test_an_export_never_replaces_the_records(book):
    path = book.write("data/cases.jsonl", line := json.dumps(json_case(visibility="private")))
    book.configure(records="data/cases.jsonl")
    assert (invoke(book, "export", "data").code, path.read_text()) == (2, line)
