import csv
import json
import signal
import subprocess
import sys
import venv

import pytest

from tests.commands.invoking import invoke, report
from tests.helpers import ATTEMPT, BROKEN, FIXED, Casebook, json_case, program

ROWS = [
    {"task_id": "AGE-1", "solution": f"Use `>=`:\n```python\n{FIXED}```"},
    {"task_id": "age/2", "completion": "    return age >= 18"},
    {"task_id": "AGE-1", "solution": program(BROKEN)},
    {"task_id": "OLD-2", "completion": ATTEMPT},
    "{torn",
    {"task_id": "AGE-1", "solution": None},
    {"task_id": "AGE-1", "solution": "I cannot help with that."},
    {"task_id": "AGE-9", "solution": FIXED},
    {"instance_id": "AGE-1", "solution": FIXED, "model": "other"},
    {"task_id": "GONE-1", "solution": FIXED, "model": "other"},
]
COMMAND = ("grade", "--samples", "mine.jsonl", "--k", "1,2,3")


def write_samples(book, rows, name="mine.jsonl"):
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    return book.write(name, "\n".join(lines))


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    book = Casebook(tmp_path_factory.mktemp("book"))
    book.add(json_case(category="Ages"))
    book.add(json_case("GONE-1", category="Ages", withdrawn="It was no bug."))
    book.add_folder("AGE-2", aliases=["OLD-2"], category="年齢")
    write_samples(book, ROWS)
    return book


def test_every_row_has_a_record_in_the_files_order(scored):
    records = report(scored, *COMMAND, "--jobs", 2)["records"]
    assert [(r["line"], r["id"], r["case"], r["model"], r["status"]) for r in records] == [
        (1, "AGE-1", "AGE-1", "mine", "passed"),
        (2, "age/2", "AGE-2", "mine", "passed"),
        (3, "AGE-1", "AGE-1", "mine", "failed"),
        (4, "OLD-2", "AGE-2", "mine", "failed"),
        (5, None, None, "mine", "invalid"),
        (6, "AGE-1", "AGE-1", "mine", "failed"),
        (7, "AGE-1", "AGE-1", "mine", "failed"),
        (8, "AGE-9", None, "mine", "invalid"),
        (9, "AGE-1", "AGE-1", "other", "passed"),
        (10, "GONE-1", "GONE-1", "other", "error"),
    ]
    assert records[5]["problems"] == ["mine.jsonl:6: the answer holds no code"]
    assert records[7]["problems"] == ["mine.jsonl:8: no case has the id `AGE-9`"]


def test_each_model_is_scored(scored):
    assert report(scored, *COMMAND)["scores"] == {
        "mine": {"samples": 6, "cases": 2, "pass@1": 0.375, "pass@2": 0.75}
        | {"like_broken": 1, "like_attempt": 1},
        "other": {"samples": 1, "cases": 1, "pass@1": 1.0}
        | {"like_broken": 0, "like_attempt": 0, "ungraded": 1},
    }


@pytest.mark.parametrize("report_format", ["text", "json", "csv"])
def test_all_that_a_score_leaves_out_is_said(scored, report_format):
    done = invoke(scored, *COMMAND, "--format", report_format)
    assert done.code == 1
    for notice in (
        "pass@2 is left out for other:",
        "pass@3 is left out for mine, other:",
        "other: 1 answer could not be graded",
        "Counted as wrong, pass@1 is 0.500",
        "No score counts the 2 rows",
        "Not all of the casebook's 3 cases",
    ):
        assert notice in done.err


def test_the_text_report_has_the_bad_rows_and_the_scores_by_category(scored):
    out = invoke(scored, *COMMAND).out
    assert "invalid   mine.jsonl:5: is not valid JSON" in out
    assert (
        "mine          6      2   0.375   0.750       -            1             1\n"
        "  Ages        4      1   0.250   0.500   0.750            1             0\n"
        "  年齢        2      1   0.500   1.000       -            0             1\n"
    ) in out


def test_the_gradebook_has_a_row_for_each_answer(scored):
    rows = list(csv.DictReader(invoke(scored, *COMMAND, "--format", "csv").out.splitlines()))
    columns = ("line", "model", "case", "category", "passed", "checks", "behaves_like")
    assert len(rows) == len(ROWS)
    assert [rows[2][name] for name in columns] == ["3", "mine", "AGE-1", "Ages", "2", "3", "broken"]


def test_a_models_name_stays_text(scored):
    write_samples(scored, [ROWS[0] | {"model": "::error::\x1b[2J##[group]\n\ud800"}], "odd.jsonl")
    for report_format in ("text", "json", "csv"):
        done = invoke(scored, "grade", "--samples", "odd.jsonl", "--format", report_format)
        lines = (done.out + done.err).encode().splitlines()
        assert done.code == 0
        assert [x for x in lines if x.startswith(b"::") or b"\x1b" in x or b"##[" in x] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--samples", "empty.jsonl"], "empty.jsonl: holds no answers"),
        (["--samples", "mine.jsonl", "--k", "0"], "numbers from 1 up"),
        (["--samples", "mine.jsonl", "AGE-1"], "--samples goes with no case"),
        (["--samples", "mine.jsonl", "--save"], "no --save"),
        (["AGE-1", "mine.jsonl", "--k", "1"], "--k goes with --samples"),
        (["AGE-1"], "name a case and the files"),
    ],
)
def test_a_wrong_use_exits_2_and_reports_nothing(scored, arguments, message):
    scored.write("empty.jsonl", "\n")
    done = invoke(scored, "grade", *arguments, "--format", "json")
    assert (done.code, done.out, message in done.err) == (2, "", True)


def test_a_file_of_answers_that_is_named_as_a_solution_gets_a_hint(scored):
    assert "use --samples" in invoke(scored, "grade", "AGE-2", "mine.jsonl").err


@pytest.mark.skipif(sys.platform == "win32", reason="a signal ends it outright")
def test_an_interrupted_run_resumes_from_the_cache(book):
    book.add_folder(checks=[{"input": 18, "expected": True}])
    slow = "import time\ndef solve(age):\n    time.sleep(0.2)\n    return True\n"
    write_samples(book, [{"task_id": "AGE-2", "solution": f"{slow}# {n}"} for n in range(12)])
    command = [sys.executable, "-m", "faultbook", *COMMAND, "--format", "csv"]
    with subprocess.Popen(command, cwd=book.root, stdout=subprocess.PIPE) as process:
        for _ in range(4):
            process.stdout.readline()
        process.send_signal(signal.SIGTERM)
    summary = report(book, *COMMAND)["summary"]
    assert (summary["passed"], summary["cached"] >= 3) == (12, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the sandbox")
def test_what_an_answer_did_itself_counts_against_it(book, tmp_path):
    book.add_folder()
    write = f"open({str(tmp_path / 'debug.log')!r}, 'w')"
    answers = [FIXED, f"{write}\n{FIXED}", f"def solve(age):\n    {write}"]
    rows = [{"task_id": "AGE-2", "solution": answer} for answer in answers]
    found = report(book, "grade", "--samples", write_samples(book, rows))
    assert [record["status"] for record in found["records"]] == ["passed", "failed", "failed"]
    assert "the sandbox refused to change" in found["records"][1]["problems"][0]
    assert (found["scores"]["mine"]["pass@1"], found["summary"]["error"]) == (1 / 3, 0)


def test_nothing_is_graded_without_full_isolation_unless_the_sandbox_is_off(book, tmp_path):
    venv.create(python := tmp_path / "python", symlinks=sys.platform != "win32")
    [packages] = python.rglob("site-packages")
    (packages / "no_ctypes.pth").write_text("import sys; sys.modules['_ctypes'] = None")
    book.add_folder()
    mark = tmp_path / "ran"
    source = f"open({str(mark)!r}, 'w')\n{FIXED}"
    by_file = ("grade", "AGE-2", book.write("a.py", source))
    by_row = ("grade", "--samples", write_samples(book, [{"task_id": "AGE-2", "solution": source}]))
    book.configure(python=str(python), sandbox="auto")
    for done in (invoke(book, *by_file), invoke(book, *by_row)):
        assert (done.code, "`sandbox: off`" in done.err, mark.exists()) == (2, True, False)
    book.configure(environments={"own": {"python": str(python)}}, sandbox="auto")
    book.add_folder(environment="own")
    assert (invoke(book, *by_file).code, invoke(book, *by_row).code > 0) == (2, True)
    assert not mark.exists()
    book.configure(environments={"own": {"python": str(python)}}, sandbox="off")
    assert (invoke(book, *by_file).code, mark.exists()) == (0, True)
