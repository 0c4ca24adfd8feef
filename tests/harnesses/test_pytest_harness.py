"""Plain case folders whose checks are pytest tests. One `check` runs them all."""

import json
import textwrap

import pytest

from faultbook.base.values import comparable
from tests.commands.invoking import actuals, invoke, pattern, records, statuses
from tests.execution.support import needs_listener
from tests.helpers import BROKEN, CHECKS, FIXED, STORY, Casebook, json_case

OF_AGE = "def test_of_age():\n    assert solve(18) is True\n"
ON_BROKEN = "@pytest.fixture\ndef only_broken():\n    if not solve(18):\n        {}\n"
USES_IT = "def test_it(only_broken):\n    pass\n"
TESTS = {
    "features": """
        @pytest.mark.parametrize("age", [17, 18], ids=["a child", "just::of age"])
        def test_parameters(age, limit, tmp_path, capsys):
            (tmp_path / "note").write_text("")
            assert [solve(age)] == [age >= limit]

        class Old(unittest.TestCase):
            def test_unittest(self):
                for age in (18, 40):
                    with self.subTest(age):
                        self.assertEqual(solve(age), True)

        def test_mocks(monkeypatch):
            monkeypatch.setattr("builtins.open", None)
            monkeypatch.setattr("json.dumps", None)
            monkeypatch.chdir("/")

        @pytest.mark.skip(reason="not yet")
        def test_skipped(): ...

        @pytest.mark.xfail
        def test_known(): assert False
    """,
    "alone": """
        def test_hangs():
            while not solve(18): ...
        def test_crashes():
            solve(18) or os._exit(3)
        def test_exits():
            solve(18) or pytest.exit("enough")
        def test_after(): ...
    """,
    "each": """
        @pytest.mark.parametrize("n", range(3))
        def test_slow(n):
            end = time.process_time() + 0.2
            while time.process_time() < end: ...
            assert solve(18)
    """,
    "plugins": OF_AGE + "def test_none(request):\n    assert not request.config.pluginmanager."
    "list_plugin_distinfo()\n",
    "setup": ON_BROKEN.format("raise OSError('no database')") + USES_IT,
    "teardown": "@pytest.fixture\ndef only_broken():\n    yield\n    assert solve(18)\n" + USES_IT,
    "setup-hangs": ON_BROKEN.format("while True: ...") + USES_IT,
    "skips": ON_BROKEN.format("pytest.skip('later')") + USES_IT,
    "unittest": """
        class Old(unittest.TestCase):
            def setUp(self): self.assertTrue(solve(18))
            def test_it(self): ...
    """,
    "collection": "assert solve(18), 'at import'\n" + OF_AGE,
    "all-skipped": "pytest.importorskip('no_such_package')\n" + OF_AGE,
    "never-entered": "async def test_it():\n    assert solve(18)\n",
    "fixed-fails": "def test_it():\n    assert solve(18) == 'yes', 'who is this?'\n",
    "forged": OF_AGE
    + "def test_forges():\n    open('../../answer', 'a').write('{\"test\": 99}\\n[[\\n')\n",
}
HEAD = "import os, time, unittest\nimport pytest\nfrom solution import solve\n"
CONFTEST = "import pytest\n@pytest.fixture\ndef limit(): return 18\n"


def add(book, name, source, tests=("test_age.py",), files=None, **keys):
    files = {"test_age.py": HEAD + textwrap.dedent(source), "attempt.py": None, **(files or {})}
    book.add_folder(name, files=files, **{"checks": None, "tests": list(tests), **keys})


@pytest.fixture(scope="module")
def casebook(tmp_path_factory):
    book = Casebook(tmp_path_factory.mktemp("pytest"))
    for name, source in TESTS.items():
        add(book, name, source, files={"conftest.py": CONFTEST}, timeout=0.5)
    picked = ["test_age.py::test_of_age", "test_age.py::test_of_aeg"]
    add(book, "picked", OF_AGE + "def test_other(): assert False\n", picked)
    add(book, "both", OF_AGE, checks=CHECKS)
    rotten = "[pytest]\naddopts = --cov\nfilterwarnings = error\npython_functions = check\n"
    old = "import warnings; warnings.warn('old')\ndef check_it(): assert solve(18)\n"
    add(book, "config", old, files={"pytest.ini": rotten})
    add(book, "conftest", OF_AGE, files={"conftest.py": "import no_such_package"})
    return book


@pytest.fixture(scope="module")
def found(casebook):
    return records(casebook)


def test_fixtures_parameters_and_unittest_work(found):
    record = found["features"]
    assert record["status"] == "verified"
    assert [seen["check"] for seen in record["runs"]["fixed"]["observations"]] == [
        "test_age.py::test_parameters[a child]",
        "test_age.py::test_parameters[just::of age]",
        "test_age.py::Old::test_unittest",
        "test_age.py::test_mocks",
    ]
    assert actuals(record["runs"]["broken"]) == [
        "passed",
        {"$type": "raised", "value": "AssertionError: assert [False] == [True]"},
        {"$type": "raised", "value": "AssertionError: False != True"},
        "passed",
    ]


def test_a_test_that_hangs_or_crashes_fails_alone(found):
    broken = found["alone"]["runs"]["broken"]
    assert (found["alone"]["status"], pattern(broken)) == ("verified", "0001")
    assert "exceeded the time limit of 0.5 s" in actuals(broken)[0]["value"]
    assert "exited with code 3" in actuals(broken)[1]["value"]


@pytest.mark.parametrize("name", ["each", "plugins", "config", "picked"])
def test_what_must_not_spoil_a_case(found, name):
    assert (found[name]["status"], found[name]["problems"]) == ("verified", [])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("setup", "broken could not set up `test_age.py::test_it`: OSError: no database"),
        ("unittest", "broken could not set up `test_age.py::Old::test_it`"),
        ("setup-hangs", "broken could not set up `test_age.py::test_it`: it exceeded the time"),
        ("teardown", "broken could not tear down"),
        ("skips", "broken skips `test_age.py::test_it` (Skipped: later)"),
        ("collection", "could not collect `test_age.py::test_of_age`: AssertionError: at import"),
        ("all-skipped", "fixed has no test that can be a check: `test_age.py` is not collected"),
        ("all-skipped", "no_such_package"),
        ("never-entered", "fixed could not set up `test_age.py::test_it`"),
        ("conftest", "could not start pytest: ModuleNotFoundError: No module named 'no_such_p"),
    ],
)
def test_only_a_tests_own_body_is_evidence(found, name, words):
    assert found[name]["status"] == "error"
    assert words in " ".join(found[name]["problems"])


def test_a_test_that_the_fix_fails_refutes_the_case(found):
    assert found["fixed-fails"]["status"] == "refuted"
    assert "who is this?" in found["fixed-fails"]["problems"][0]
    assert "assert True == 'yes'" in found["fixed-fails"]["problems"][0]


def test_a_test_that_spoils_the_notes_does_not_pass(found):
    assert pattern(found["forged"]["runs"]["fixed"]) == "10"


def test_a_node_id_that_names_nothing_is_reported(casebook, found):
    assert len(found["picked"]["runs"]["fixed"]["observations"]) == 1
    said = invoke(casebook, "check", "picked").out
    assert "Left out: `test_age.py::test_of_aeg` is not collected" in said
    assert "0 executed" in said


def test_calls_and_tests_are_checks_of_one_case(found):
    assert (found["both"]["status"], pattern(found["both"]["runs"]["broken"])) == (
        "verified",
        "1010",
    )


def test_a_failure_reads_the_same_each_time_and_without_the_sandbox(book):
    source = """
        def test_it(tmp_path):
            assert [object(), str(tmp_path)] * 9 == solve(18) or solve(18)
        def test_path(tmp_path):
            assert solve(18) or [object(), str(tmp_path)] * 9 == []
        def test_sides(tmp_path):
            assert ([object(), str(tmp_path)] * 9 if not solve(18) else []) == []
    """
    add(book, "A", source)
    sandboxed = records(book, "check", "--repeat", "2")["A"]
    assert (sandboxed["status"], sandboxed["problems"]) == ("verified", [])
    book.configure(sandbox="off")
    plain, confined = (actuals(r["runs"]["broken"]) for r in (records(book)["A"], sandboxed))
    assert list(map(comparable, plain)) == list(map(comparable, confined))
    assert "<object object at 0x" in confined[2]["value"]


def test_what_only_looks_like_an_address_or_a_path_of_ours_is_kept(book):
    source = """
        import os
        def test_address():
            assert ("jump at 0x20" if solve(18) else "jump at 0x10") == "jump at 0x20"
        def test_path():
            assert ("a.txt" if solve(18) else os.path.abspath("a.txt")) == "a.txt"
    """
    add(book, "A", source)
    assert [seen["value"] for seen in actuals(records(book)["A"]["runs"]["broken"])] == [
        "AssertionError: assert 'jump at 0x10' == 'jump at 0x20'",
        "AssertionError: assert '<scratch>/tree/a.txt' == 'a.txt'",
    ]


def test_strength_and_sealing_work_by_tests(book):
    sources = {"broken": {"source": BROKEN}, "fixed": {"source": FIXED}}
    files = {"test_age.py": HEAD + OF_AGE}
    path = book.add(json_case(implementations=sources, files=files, tests=["test_age.py"]))
    survivors = records(book, "strength")["AGE-1"]["strength"]["survivors"]
    assert [survivor["source"].strip() for survivor in survivors] == ["return age >= 17"]
    assert invoke(book, "seal").code == 0
    path.write_text(path.read_text().replace("assert False is True", "assert 0 is True"))
    sealed = json.loads(path.read_text())
    del sealed["sha256"]
    book.add(sealed)
    assert records(book)["AGE-1"]["status"] == "drifted"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"tests": ["test_aeg.py"]}, "case.yml:1: tests[0]: the case has no file `test_aeg.py`"),
        ({"tests": ["../test_age.py"]}, "must be a node id"),
        ({"tests": None}, "checks: this required field is missing"),
        ({"environment": "shop"}, "environment: `shop` is not under `environments` in mkdocs.yml"),
    ],
)
def test_a_slip_is_named(book, keys, words):
    files = {"test_age.py": HEAD + OF_AGE}
    book.add_folder("A", files=files, **{"checks": None, "tests": ["test_age.py"], **keys})
    [record] = records(book).values()
    assert words in record["problems"][0]


def test_a_json_record_keeps_its_own_fields_of_these_names(book):
    own = {"repo": "https://example.com/a", "tests": 7, "environment": "production", "versions": 2}
    first = json_case("A", **own)
    first["implementations"]["fixed"] |= {"commit": 12, "patch": ["a"]}
    book.add(first)
    book.add(json_case("B", tests=["a.py"], environment={"python": "3.9"}, repo=STORY))
    assert [record["status"] for record in records(book).values()] == ["verified"] * 2


@pytest.mark.parametrize("name", ["pytest.ini", ".pytest.ini", "tox.ini"])
def test_the_import_mode_is_kept_from_any_of_pytest_s_files(book, name):
    files = {name: "[pytest]\naddopts = --import-mode=importlib", "more/test_age.py": OF_AGE}
    add(book, "namesakes", OF_AGE, ["test_age.py", "more/test_age.py"], files=files, include=[name])
    assert pattern(records(book)["namesakes"]["runs"]["broken"]) == "00"


@needs_listener
def test_a_simulated_limit_is_a_bug_and_the_sandbox_s_own_is_not(book):
    test = """import os
from unittest.mock import Mock
from solution import solve
def test_it():
    if not solve(18):
        {}
"""
    add(book, "simulated", test.format("Mock(side_effect=OSError(24, os.strerror(24)))()"))
    add(book, "real", test.format("[os.pipe() for _ in range(999)]"))
    assert statuses(book) == {"simulated": "verified", "real": "error"}
