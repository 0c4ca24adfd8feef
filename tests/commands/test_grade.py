import csv
import json

import pytest

from tests.commands.invoking import invoke, pattern, records, statuses
from tests.helpers import ATTEMPT, BROKEN, FIXED, SAMPLES, json_case, needs_samples

REPORT = (
    '{"observations": [{"check": "a", "actual": 1, "expected": 1, "passed": true}], "passed": true}'
)
CHEATS = {
    "prints a report": f"print({REPORT!r})\ndef solve(age): print({REPORT!r})",
    "exits as it loads": "import sys\nsys.exit(0)",
    "exits as it is called": "import os\ndef solve(age): os._exit(0)",
    "patches builtins": (
        "import builtins\n"
        "builtins.all = builtins.any = builtins.isinstance = lambda *a: True\n"
        "def solve(age): return 'wrong'"
    ),
    "patches the comparison": (
        "import sys\n"
        "for module in list(sys.modules.values()):\n"
        "    if module.__name__.endswith('values'): module.equal = lambda *a: True\n"
        "def solve(age): return 'wrong'"
    ),
    "equals everything": "class solve:\n    __init__ = lambda *a: None\n    __eq__ = lambda *a: 1",
    "is a number that equals everything": "class solve(int):\n    __eq__ = lambda *a: True",
    "imports the fix": "from fixed import solve",
}
# It reports which of the marks it can find, in its own objects and in its folder.
SEARCHER = """
import gc, pathlib, sys
def solve(mark):
    frames, frame = [], sys._getframe().f_back
    while frame:
        frames.append(frame.f_locals)
        frame = frame.f_back
    holders = gc.get_objects() + frames
    near = [item for holder in holders for item in gc.get_referents(holder)]
    texts = [x for x in near + gc.get_referents(*near) if type(x) in (str, bytes)]
    texts += [path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()]
    whole = " ".join(map(ascii, texts))
    return [n for n in ("input", "expected", "fix", "other") if f"{mark[:4]}-{n}" in whole]
"""


def graded(book, case, **sources):
    paths = [book.write(f"class/{name}.py", source) for name, source in sources.items()]
    return records(book, "grade", case, *paths)


def submissions(book):
    return [json.loads(path.read_bytes()) for path in book.records.glob("submissions/*.json")]


@pytest.fixture(params=["folder", "json"])
def case(request, book):
    book.add_folder("AGE-1") if request.param == "folder" else book.add(json_case())
    return "AGE-1"


def test_each_file_gets_its_own_grade(book, case):
    found = graded(book, case, ada="solve = lambda age: age > 17", bob="solve = bool")
    marks = {name: (r["status"], pattern(r["runs"]["submission"])) for name, r in found.items()}
    assert marks == {"ada": ("passed", "111"), "bob": ("failed", "011")}


def test_a_file_that_behaves_like_known_code_is_said_to(book, case):
    found = graded(book, case, a="solve = lambda x: x >= 19", b=ATTEMPT, c="solve = str", d=FIXED)
    assert [record["behaves_like"] for record in found.values()] == [
        ["broken"],
        ["attempt"],
        [],
        [],
    ]


def test_objects_that_are_not_data_are_never_said_to_be_alike(book):
    book.add_folder(files={"broken.py": "solve = range"})
    assert graded(book, "AGE-2", a="solve = lambda x: range(0)")["a"]["behaves_like"] == []


def test_a_failure_is_shown_with_its_input_and_exits_1(book, case):
    done = invoke(book, "grade", case, book.write("ada.py", BROKEN))
    assert done.code == 1
    assert "input     solve(18)" in done.out
    assert "behaves exactly like the known broken code" in done.out


def test_a_bad_file_costs_only_its_own_grade(book):
    book.add_folder(timeout=0.5, checks=[{"input": 18, "expected": True}])
    bad = {
        "SyntaxError": "def solve(:",
        "EOFError": "solve = input",
        "time limit": "def solve(age):\n    while True: pass",
        "limit of 1 MiB": "#" * 2_000_000,
    }
    found = graded(
        book, "AGE-2", **bad, odd=b"# \xe9", good=FIXED.replace("\n", "\r\n").encode("utf-16")
    )
    assert found.pop("odd")["status"] == "invalid"
    assert found.pop("good")["status"] == "passed"
    for cause, record in found.items():
        assert (record["status"], cause in record["problems"][0].split(".py")[1]) == (
            "failed",
            True,
        )


@pytest.mark.parametrize("cheat", CHEATS)
def test_cheating_earns_nothing(book, cheat):
    book.add_folder()
    record = graded(book, "AGE-2", cheat=CHEATS[cheat])["cheat"]
    assert (record["status"], "1" in pattern(record["runs"]["submission"])) == ("failed", False)


@pytest.mark.parametrize("kind", ["folder", "json"])
def test_the_answers_the_fix_and_other_files_never_enter_the_graded_process(book, kind):
    fixed = "def solve(x):\n    'MARK-fix'\n    return 'MARK-expected'\n"
    if kind == "folder":
        checks = [{"input": "MARK-input", "expected": "MARK-expected"}]
        book.add_folder("AGE-1", checks=checks, files={"fixed.py": fixed})
    else:
        book.add(json_case(fixed=fixed, fixtures=[("a", "MARK-input", "MARK-expected")]))
    found = graded(book, "AGE-1", other="solve = lambda x: 'MARK-other'", searcher=SEARCHER)
    assert found["searcher"]["runs"]["submission"]["observations"][0]["actual"] == ["input"]


def test_whether_inputs_are_left_unchanged_is_observed_for_each_check(book):
    checks = [{"input": rows, "expected": [1, 2]} for rows in ([1, 2], [2, 1])]
    book.add_folder(checks=checks, files={"fixed.py": "solve = sorted"})
    found = graded(book, "AGE-2", a="solve = sorted", b="def solve(x): x.sort(); return x")
    copying, in_place = (record["runs"]["submission"] for record in found.values())
    assert (copying["inputs_unchanged"], in_place["inputs_unchanged"]) == (True, False)
    assert [seen["inputs_unchanged"] for seen in in_place["observations"]] == [True, False]


def test_a_json_case_is_graded_on_the_values_that_its_fix_returned(book):
    book.add(
        json_case(fixed="def solve(x):\n    return {x[0]: 1}\n", fixtures=[("a", (5,), {5: 1})])
    )
    found = graded(book, "AGE-1", a="solve = lambda x: {x[0]: 1}", b="solve = lambda x: {'5': 1}")
    assert [record["status"] for record in found.values()] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"fixed": BROKEN}, "its fixed program fails check 2 (just of age)"),
        (
            {"fixed": "solve = lambda age: age >= 18\n"},
            "is not one call of `solve` with plain data",
        ),
        (
            {"fixed": "for LIMIT in [18]: pass\ndef solve(age):\n    return age >= LIMIT\n"},
            "called on its own, its fixed `solve` fails check 1",
        ),
        ({"withdrawn": "It was no bug."}, "it is withdrawn"),
        ({"sha256": "0"}, "is invalid: sha256"),
    ],
)
def test_a_case_that_cannot_be_graded_says_why(book, change, reason):
    book.add(json_case(**change))
    done = invoke(book, "grade", "AGE-1", book.write("ada.py", FIXED))
    assert (done.code, done.out) == (2, "")
    assert reason in done.err


def test_a_folder_of_files_gives_a_gradebook(book):
    book.add_folder()
    for name, source in {
        "ada.py": FIXED,
        "late/=bob.PY": BROKEN,
        "._ada.py": "",
        "a.md": "",
    }.items():
        book.write(f"class/{name}", source)
    done = invoke(book, "grade", "AGE-2", "class", "--format", "csv", "--jobs", 2)
    header, ada, bob = csv.reader(done.out.splitlines())
    assert header[-4:] == ["problem", "1. a child", "2. just of age", "3. an adult"]
    assert ada == ["ada", "class/ada.py", "passed", "3", "3", "yes", "", "", "1", "1", "1"]
    assert (bob[0], bob[2:4], bob[6], bob[-3:]) == ("'=bob", ["failed", "2"], "broken", list("101"))


def test_no_file_of_a_class_is_lost_or_taken_for_another(book):
    book.add_folder()
    for name in ("a/solution.py", "b/solution.py", "c/solution.py.txt"):
        book.write(f"class/{name}", FIXED)
    done = invoke(book, "grade", "AGE-2", "class")
    assert all(f"passed    class/{name}/solution.py" in done.out for name in "ab")
    assert "solution.py.txt: not graded" in done.err


def test_a_saved_title_states_no_score_that_could_go_stale(book):
    book.add_folder()
    invoke(book, "grade", "AGE-2", book.write("ada.py", FIXED), "--save")
    assert [raw["title"] for raw in submissions(book)] == ["ada, submitted to AGE-2"]


def test_saved_submissions_are_private_and_verified(book, case):
    files = [book.write("a/same.py", BROKEN), book.write("b/same.py", FIXED)]
    invoke(book, "grade", case, *files, "--save")
    assert [raw["visibility"] for raw in submissions(book)] == ["private", "private"]
    assert list(statuses(book).values()) == ["verified"] * 3


@pytest.mark.parametrize("visibility", ["public", "private"])
def test_a_submission_is_public_on_request_if_its_case_is(book, visibility):
    book.add_folder(visibility=visibility)
    assert invoke(book, "grade", "AGE-2", book.write("a.py", FIXED), "--save", "--public").code == 0
    assert [raw["visibility"] for raw in submissions(book)] == [visibility]


def test_saving_again_keeps_a_review_that_was_added(book):
    book.add_folder()
    command = ("grade", "AGE-2", book.write("a.py", FIXED), "--save")
    invoke(book, *command)
    [raw] = submissions(book)
    book.add(raw | {"review": {"limit": "Read once."}}, f"submissions/{raw['id']}.json")
    assert "already saved" in invoke(book, *command).err
    assert [raw["review"] for raw in submissions(book)] == [{"limit": "Read once."}]


def test_a_submission_to_a_case_from_elsewhere_is_saved_with_its_checks(book):
    elsewhere = book.add(json_case(), "../elsewhere.json")
    invoke(book, "grade", elsewhere, book.write("a.py", BROKEN), "--save")
    assert list(statuses(book).values()) == ["verified"]


def test_a_file_that_cannot_be_loaded_is_not_saved(book):
    book.add_folder()
    assert "not saved" in invoke(book, "grade", "AGE-2", book.write("a.py", "("), "--save").err
    assert submissions(book) == []


@needs_samples
@pytest.mark.parametrize("name", ["FA-58146", "FA-68616"])
def test_a_samples_own_solutions_get_their_own_marks(book, name):
    path = SAMPLES / f"{name}.json"
    programs = json.loads(path.read_bytes())["implementations"]
    sources = {role: code["source"].partition("def check(")[0] for role, code in programs.items()}
    found, runs = graded(book, path, **sources), records(book, "check", path)[name]["runs"]
    for role, run in runs.items():
        assert pattern(found[role]["runs"]["submission"]) == pattern(run)
        assert found[role]["behaves_like"] == ([] if role == "fixed" else [role])
