"""What a teacher needs of `grade`."""

import csv
import json
import unicodedata

import pytest

from faultbook.features.grading.files import short_names
from faultbook.records.hashes import digest_of
from tests.commands.invoking import invoke, pattern, records, statuses
from tests.commands.test_grade import submissions
from tests.helpers import BROKEN, CHECKS, FIXED, SAMPLES, json_case, needs_samples, program


@pytest.fixture
def assignment(book):
    book.write("Week 1/case.yml", json.dumps({"checks": CHECKS}))
    return book.write("Week 1/fixed.py", FIXED).parent.name


def test_a_whole_program_is_graded_and_saved_without_its_harness(book):
    book.add(json_case())
    book.write("class/right.py", program(FIXED))
    book.write("class/boastful.py", program(BROKEN, [("easy", 40, True)]))
    found = statuses(book, "grade", "AGE-1", "class", "--save")
    assert found == {"boastful": "failed", "right": "passed"}
    assert list(statuses(book).values()) == ["verified"] * 3


@needs_samples
@pytest.mark.parametrize("name", ["FA-58146", "FA-68616"])
def test_a_samples_own_whole_programs_get_their_own_marks(book, name):
    path = SAMPLES / f"{name}.json"
    sample = json.loads(path.read_bytes())
    for role, code in sample["implementations"].items():
        book.write(f"class/{role}.py", code["source"])
    for role, record in records(book, "grade", path, "class").items():
        assert pattern(record["runs"]["submission"]) == pattern(sample["verification"][role])


def test_an_assignment_needs_only_its_checks_and_fixed_code(book, assignment):
    book.write("class/ada.py", FIXED)
    book.write("class/bob.py", BROKEN)
    found = records(book, "grade", assignment, "class", "--save")
    assert [(r["status"], r["behaves_like"]) for r in found.values()] == [
        ("passed", []),
        ("failed", []),
    ]
    assert list(statuses(book).values()) == ["verified"] * 2
    assert statuses(book, "check", assignment) == {None: "invalid"}


def test_an_assignment_among_the_records_is_saved_with_its_checks(book):
    book.write("records/HW-1/case.yml", json.dumps({"checks": CHECKS}))
    book.write("records/HW-1/fixed.py", FIXED)
    invoke(book, "grade", "records/HW-1", book.write("ada.py", FIXED), "--save")
    assert [check["input"] for check in submissions(book)[0]["checks"]] == [17, 18, 40]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("case.yml", "checks: []\nentri: f", "case.yml:2: unknown key `entri`"),
        ("fixed.py", None, "has no fixed.py"),
        ("fixed.py", BROKEN, "its fixed code fails check 2"),
    ],
)
def test_a_bad_assignment_says_what_is_wrong(book, assignment, file, content, message):
    path = book.write(f"{assignment}/{file}", content or "")
    if content is None:
        path.unlink()
    done = invoke(book, "grade", assignment, book.write("ada.py", FIXED))
    assert (done.code, message in done.err) == (2, True), done.err


def test_what_was_saved_privately_can_be_published_and_keeps_its_review(book):
    book.add_folder()
    command = ("grade", "AGE-2", book.write("a.py", FIXED), "--save")
    invoke(book, *command)
    [raw] = submissions(book)
    raw["review"] = {"limit": "Read once."}
    book.add(raw, f"submissions/{raw['id']}.json")
    assert "1 public submission saved" in invoke(book, *command, "--public").err
    assert "left public" in invoke(book, *command).err
    assert submissions(book) == [raw | {"visibility": "public"}]


def test_a_file_is_saved_once_however_its_path_is_spelt(book):
    book.add_folder()
    path = book.write("class/a.py", FIXED)
    (book.root / "link").symlink_to("class")
    spellings = [path, "class", "docs/../class/a.py", "link/a.py"]
    for spelling in spellings:
        invoke(book, "grade", "AGE-2", spelling, "--save")
    assert "1 file: 1 passed" in invoke(book, "grade", "AGE-2", *spellings).out
    book.root /= "class"
    invoke(book, "grade", "AGE-2", "a.py", "--save")
    digest = digest_of(f"class/a.py{FIXED}")[:8]
    assert [raw["id"] for raw in submissions(book)] == [f"AGE-2-a-{digest}"]


def test_namesakes_are_told_apart_in_the_gradebook_and_on_the_site(book):
    book.add_folder()
    names = ["José/main", "ann/main", "张伟/main"]
    for name in names:
        book.write(f"class/{unicodedata.normalize('NFD', name)}.py", FIXED)
    done = invoke(book, "grade", "AGE-2", "class", "--format", "csv", "--save", "--public")
    rows = list(csv.DictReader(done.out.splitlines()))
    assert [(row["id"], row["name"]) for row in rows] == [("main", name) for name in names]
    book.build()
    pages = [book.page(f"submissions/{raw['id'].lower()}") for raw in submissions(book)]
    for name in names:
        assert sum(f"{name}, submitted to AGE-2" in page for page in pages) == 1
        assert name in book.page("cases/age-2")


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["a.py"], ["a"]),
        (["ann/hw/main.py"], ["ann/hw/main"]),
        (["../elsewhere/ann/main.py"], ["ann/main"]),
        (["class/a.py", "class/b.v2.py"], ["a", "b.v2"]),
    ],
)
def test_a_name_is_short_but_keeps_a_lone_files_folder(files, names):
    assert short_names(files) == names
