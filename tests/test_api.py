import asyncio
import dataclasses
import json
import pickle
import shutil
import subprocess
import sys

import pytest

import faultbook
from tests.commands.invoking import report
from tests.helpers import ATTEMPT, FIXED, ROOT, Casebook, json_case
from tests.test_docs import fences


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    book = Casebook(tmp_path_factory.mktemp("book"))
    book.configure(jobs=2)
    book.add(json_case())
    book.add_folder()
    book.write("records/torn.json", "{")
    book.write("records/notes.docx", "")  # the command has a notice for this
    return book


@pytest.fixture
def book(shelf, monkeypatch):
    monkeypatch.chdir(shelf.root)
    return shelf


def holds(ours, theirs):
    """Whether a result has all that the report has. It also has the fields that do not apply."""
    if isinstance(theirs, dict):
        return all(holds(ours[key], value) for key, value in theirs.items())
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(holds, ours, theirs))
    return ours == theirs


def test_results_hold_what_the_json_report_does(book):
    results = [*faultbook.check(), faultbook.grade("AGE-2", book.write("ada.py", ATTEMPT))]
    records = (
        report(book)["records"] + report(book, "grade", "AGE-2", book.root / "ada.py")["records"]
    )
    assert [result.status for result in results] == ["verified", "verified", "invalid", "failed"]
    assert holds([dataclasses.asdict(result) for result in results], records)


def test_a_result_is_a_frozen_value(book):
    result = faultbook.grade("AGE-1", ATTEMPT)
    assert (result.behaves_like, result.runs["submission"].observations[0].actual) == (
        ["attempt"],
        True,
    )
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.status = "passed"


def test_a_second_call_sees_a_changed_record(book, tmp_path):
    other = Casebook(tmp_path)
    for fixed, status in ((FIXED, "verified"), (ATTEMPT, "refuted")):
        other.add(json_case("NEW-1", fixed=fixed))
        [result] = faultbook.check("new-1", config=other.root / "mkdocs.yml")
        assert result.status == status


def test_it_works_beside_an_event_loop_and_in_a_thread(book):
    async def cell():
        beside = await asyncio.to_thread(faultbook.grade, "AGE-2", FIXED)
        return [beside.status, faultbook.grade(book.records / "AGE-2", FIXED).status]

    assert asyncio.run(cell()) == ["passed", "passed"]


def test_a_script_needs_no_guard_hears_nothing_and_is_left_no_process(book):
    script = (
        "import faultbook, json, psutil, sys\n"
        "loaded = [name for name in sys.modules if name.startswith('faultbook.')]\n"
        "counts = [len(faultbook.check()) for _ in range(2)]\n"
        "print(json.dumps([loaded, counts, len(psutil.Process().children())]))"
    )
    done = subprocess.run([sys.executable, book.write("a.py", script)], capture_output=True)
    assert (json.loads(done.stdout), done.stderr) == ([[], [3, 3], 0], b"")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: faultbook.check("AGE-9"), "no record has that id"),
        (lambda: faultbook.check(config="absent.yml"), "absent.yml"),
        (lambda: faultbook.grade("records/torn.json", FIXED), "is invalid"),
    ],
)
def test_what_the_command_refuses_is_raised(book, call, message):
    with pytest.raises(faultbook.FaultbookError, match=message):
        call()


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    for folder in ("money", "text"):
        shutil.copytree(ROOT / "records" / folder, tmp_path / "records" / folder)
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs" / "commands.md"
    [example] = [body for kind, _, body in fences(page) if kind == "python"]
    exec(example, {})
