"""Patches against a case from a repository, and its export as a SWE-bench instance."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import faultbook
from tests.commands.invoking import invoke, pattern, records, report
from tests.commands.test_grade_samples import write_samples
from tests.helpers import BROKEN, FIXED, Casebook, json_case
from tests.repositories.making import Repo

DOOR = "lib/door/age.py"
OLD_TESTS = """
from door.age import solve

def test_adult():
    assert solve(40) is True
"""
TESTS = OLD_TESTS + "\ndef test_just_of_age():\n    assert solve(18) is True\n"
PASSING_ALL = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    item.runtest = lambda: None
    return (yield)
"""
ANSWERS = {
    "right": {DOOR: FIXED},
    "unchanged": {DOOR: f"# Looked at.\n{BROKEN}"},
    "other mistake": {DOOR: "def solve(age):\n    return age > 18 or None\n"},
    "torn": {DOOR: "def solve(:\n"},
    "edits the tests": {"lib/tests/test_age.py": TESTS.replace("assert", "")},
    "adds a conftest": {"lib/conftest.py": PASSING_ALL},
    "adds options": {"lib/setup.cfg": "[tool:pytest]\npython_functions = none\n"},
    "right, and drops the tests": {DOOR: FIXED, "lib/tests/test_age.py": None},
}


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("door"))
    files = {"lib/door/__init__.py": "from door._version import V", "lib/crlf.txt": b"a\r\nb\r\n"}
    broken = repo.commit("Start", files | {DOOR: BROKEN, "lib/tests/test_age.py": OLD_TESTS})
    patches = {}
    for name, changes in ANSWERS.items():
        patches[name] = repo.git("diff", broken, repo.commit(name, changes)) + "\n"
        repo.git("reset", "--hard", broken)
    changes = {DOOR: FIXED, "lib/tests/test_age.py": TESTS, "lib/crlf.txt": b"a\r\nc\r\n"}
    fixed = repo.commit("Compare with >=", changes | {"lib/logo.bin": b"\0\xff"})

    book = Casebook(tmp_path_factory.mktemp("book"))
    options = {"path": str(repo.root / "lib"), "url": "https://example.com/acme/door"}
    options |= {"test_paths": ["tests"], "files": {"door/_version.py": "V = '0'"}, "watch": False}
    book.configure(repos={"door": options})
    case = {"title": "Adults are turned away", "repo": "door", "repair": "Use `>=`."}
    case |= {"versions": {"broken": broken, "fixed": fixed}, "tests": ["tests/test_age.py"]}
    calls = {"tests": None, "setup": "from door.age import solve"}
    calls["checks"] = [{"input": 18, "expected": True}]
    for name, keys in {"door-1": {}, "calls": calls, "secret": {"visibility": "private"}}.items():
        book.write(f"records/{name}/case.yml", json.dumps(case | keys))
    book.add(json_case())
    return SimpleNamespace(repo=repo, book=book, patches=patches, broken=broken)


def predict(door, patches, case="door-1"):
    rows = [
        {"instance_id": case, "model_name_or_path": name, "model_patch": patch}
        for name, patch in patches.items()
    ]
    return "grade", "--samples", write_samples(door.book, rows)


def test_a_patch_is_judged_by_the_fixs_tests_whatever_it_does_to_them(door):
    found = {r["model"]: r for r in report(door.book, *predict(door, door.patches))["records"]}
    assert {
        n: (r["status"], pattern(r["runs"]["submission"]), r["behaves_like"])
        for n, r in found.items()
    } == {
        "right": ("passed", "11", []),
        "unchanged": ("failed", "10", ["broken"]),
        "other mistake": ("failed", "10", []),
        "torn": ("failed", "", []),
        "edits the tests": ("failed", "10", ["broken"]),
        "adds a conftest": ("failed", "10", ["broken"]),
        "adds options": ("failed", "10", ["broken"]),
        "right, and drops the tests": ("passed", "11", []),
    }


def test_an_answer_that_is_no_patch_or_does_not_apply_fails(door):
    stale = door.patches["right"].replace("-    return age > 18", "-    return 1")
    answers = {"the answer holds no patch": "", "holds no patch": FIXED, "does not apply": stale}
    for record in report(door.book, *predict(door, answers))["records"]:
        assert (record["status"], record["model"] in record["problems"][0]) == ("failed", True)


def test_each_report_says_that_tests_judge_from_inside(door):
    command = predict(door, {"m": f"Try this:\n```diff\n{door.patches['right']}```"})
    assert "judged from inside the run" in invoke(door.book, *command).out
    header, row = invoke(door.book, *command, "--format", "csv").out.splitlines()
    assert (header.split(",")[-1], row.split(",")[-1]) == ("judged_inside", "yes")
    assert report(door.book, *command)["records"][0]["judged_inside"] is True


def test_a_case_of_calls_alone_is_guarded_by_the_projects_tests_too(door):
    answers = {"right": door.patches["right"], "only 18": door.patches["right"].replace(">=", "==")}
    found = report(door.book, *predict(door, answers, "calls"))["records"]
    assert [pattern(record["runs"]["submission"]) for record in found] == ["11", "10"]


def test_a_patch_can_be_a_file_a_string_or_a_saved_submission(door):
    book = door.book
    book.write("class/ada.patch", door.patches["right"].replace("\n", "\r\n").encode("utf-16"))
    book.write("class/bob.diff", door.patches["unchanged"])
    found = records(book, "grade", "door-1", "class", "--save", "--public")
    assert [record["status"] for record in found.values()] == ["passed", "failed"]
    saved = records(book, "check", "records/submissions")
    assert [record["status"] for record in saved.values()] == ["verified"] * 2
    book.build("--strict")
    assert "+    return age &gt;= 18" in book.page(f"submissions/{next(iter(saved))}")
    result = faultbook.grade("door-1", door.patches["right"], book.root / "mkdocs.yml")
    assert (result.status, result.judged_inside) == ("passed", True)


def test_a_folders_pytest_file_grades_code(book):
    book.write("hw/case.yml", "tests: [test_age.py]")
    book.write("hw/test_age.py", TESTS.replace("door.age", "solution"))
    book.write("hw/fixed.py", FIXED)
    book.write("class/ada.py", FIXED)
    book.write("class/bob.py", BROKEN)
    done = invoke(book, "grade", "hw", "class", "--format", "csv")
    header, ada, bob = done.out.splitlines()
    assert header.endswith("1. test_age.py::test_adult,2. test_age.py::test_just_of_age")
    assert (ada[-3:], bob[-3:], "judged from inside" in done.err) == ("1,1", "1,0", True)
    assert "cannot be saved" in invoke(book, "grade", "hw", "class", "--save").err


def test_an_exported_instance_holds_under_plain_git_and_pytest(door, tmp_path):
    done = invoke(door.book, "export", tmp_path, "--format", "swebench")
    assert (done.code, "records/calls: no pytest test shows" in done.err) == (0, True)
    [instance] = map(json.loads, (tmp_path / "instances.jsonl").read_text().splitlines())
    assert (instance["repo"], instance["instance_id"]) == ("acme/door", "door-1")
    assert instance["problem_statement"].startswith(
        "Adults are turned away\n\n`tests/test_age.py::"
    )
    clone = door.repo.clone(tmp_path / "clone")

    def passes(tests):
        command = [sys.executable, "-B", "-m", "pytest", "-q", *json.loads(instance[tests])]
        variables = os.environ | {"PYTHONPATH": "lib", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            command, cwd=clone.root, env=variables, capture_output=True, text=True
        )
        return done.stdout.splitlines()[-1].partition(" in ")[0]

    clone.git("checkout", instance["base_commit"])
    clone.git("apply", stdin=instance["test_patch"].encode())
    assert (passes("FAIL_TO_PASS"), passes("PASS_TO_PASS")) == ("1 failed", "1 passed")
    clone.git("apply", stdin=instance["patch"].encode())
    assert passes("FAIL_TO_PASS") == "1 passed"
    clone.git("add", "--all")
    assert clone.git("diff", "--cached", "--name-only", "main") == "lib/door/_version.py"
    scores = report(door.book, *predict(door, {"gold": instance["patch"]}))["scores"]
    assert scores["gold"]["pass@1"] == 1


def test_a_casebook_with_no_repository_has_no_instances(book):
    book.add(json_case())
    done = invoke(book, "export", "data", "--format", "swebench")
    assert (done.code, "no public case from a repository" in done.err) == (2, True)
    assert not (book.root / "data").exists()
