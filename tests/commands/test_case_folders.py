"""What the code of real bugs does, and a case folder must survive."""

import os

import pytest

from tests.commands.invoking import actuals, invoke, pattern, records

WRONG = "def solve(*args):\n    return 'wrong'\n"
CASES = {
    "generator": ("def solve(n): yield from range(n)", {"input": 2, "expected": [0, 1]}),
    "tuple": ("def solve(a, b): return b, a", {"args": [1, 2], "expected": [2, 1]}),
    "set": ("def solve(s): return set(s)", {"input": "aba", "expected": ["b", "a"]}),
    "tolerance": ("solve = sum", {"input": [0.1, 0.2], "expected": 0.3, "tolerance": 1e-9}),
    "raises": ("def solve(x): return {}[x]", {"input": None, "raises": "LookupError"}),
    "raises by a package's name": (
        "from json import loads as solve",
        {"input": "", "raises": "json.JSONDecodeError"},
    ),
    "raises by an old name": ("solve = open", {"input": "absent", "raises": "IOError"}),
    "asks who runs it": (
        "from getpass import getuser as solve",
        {"args": [], "expected": "nobody"},
    ),
    "none": ("def solve(): pass", {"args": [], "expected": None}),
    "async": ("async def solve(x): return x", {"input": 1, "expected": 1}),
    "async generator": ("async def solve(x): yield x", {"input": 1, "expected": [1]}),
    "await": ("async def solve(x): return x", {"call": "a = await solve(1)\na + 1", "expected": 2}),
    "class": (
        "import dataclasses\n@dataclasses.dataclass\nclass solve:\n    x: int",
        {"call": "box = solve(1)\nbox.x += 1\nbox", "expected": {"x": 2}},
    ),
    "prints": ("def solve(x): print('{debug', end=''); return x", {"input": 1, "expected": 1}),
    "main block": (
        "def solve(x): return x\nif __name__ == '__main__': input()",
        {"input": 1, "expected": 1},
    ),
    "helper module": ("from helper import solve", {"input": 1, "expected": 2}),
    "data file": (
        "def solve(p): return open(p).read()",
        {"input": "data/a.csv", "expected": "a,b"},
    ),
    "default argument": (
        "def solve(x, seen=[]): seen.append(x); return seen",
        {"input": 1, "expected": [1]},
    ),
    "changes its argument": ("def solve(x): return x.pop()", {"input": [1, 2], "expected": 2}),
    "writes a file": (
        "def solve(p): return open(p, 'x').write('a')",
        {"input": "new.txt", "expected": 1},
    ),
}
FILES = {"helper.py": "def solve(x): return x + 1", "data/a.csv": "a,b"}


def checked(book, fixed, checks, broken=WRONG, **keys):
    code = {"broken.py": broken, "attempt.py": None, "fixed.py": fixed}
    book.add_folder(files=FILES | code, checks=checks, **keys)
    return records(book)["AGE-2"]


@pytest.mark.parametrize("name", CASES)
def test_a_check_holds_twice_since_each_starts_afresh(book, name):
    fixed, check = CASES[name]
    record = checked(book, fixed, [check, check | {"name": "again"}])
    assert (record["status"], record["problems"]) == ("verified", [])


def test_an_installed_package_can_be_used_and_its_arrays_are_data(book):
    pytest.importorskip("numpy")
    fixed = "import numpy\ndef solve(n): return {'sum': numpy.int64(n), 'all': numpy.arange(n)}"
    record = checked(book, fixed, [{"input": 2, "expected": {"sum": 2, "all": [0, 1]}}])
    assert record["problems"] == []


def test_the_teams_own_package_can_be_imported(book):
    book.write("src/shop/__init__.py", "def double(x): return 2 * x")
    book.configure(paths=["src"])
    record = checked(book, "from shop import double as solve", [{"input": 2, "expected": 4}])
    assert record["problems"] == []


def test_setup_runs_in_the_codes_globals_and_entry_names_the_function(book):
    checks = [{"input": 3, "expected": "1.5"}]
    keys = {"setup": "from decimal import Decimal", "entry": "half"}
    record = checked(book, "def half(x): return Decimal(x) / 2", checks, "half = str", **keys)
    assert record["problems"] == []


def test_values_that_json_cannot_hold_go_in_and_come_out(book):
    head = "title: T\ncontract: C\nroot_cause: R\nrepair: F\n"
    checks = "checks: [{input: {1: .nan}, expected: {1: .nan}}]"
    code = {"broken.py": WRONG, "attempt.py": None, "fixed.py": "solve = dict"}
    book.add_folder(case=head + checks, files=code)
    fixed = records(book)["AGE-2"]["runs"]["fixed"]
    assert fixed["passed"]
    assert actuals(fixed) == [{"$type": "dict", "value": [[1, {"$type": "float", "value": "nan"}]]}]


@pytest.mark.parametrize(
    ("mishap", "observed"),
    [
        ("while True: pass", "time limit"),
        ("return solve(x)", "RecursionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("__import__('os')._exit(3)", "crashed: it exited with code 3"),
        ("return iter(int, 1)", "more than 500,000 items"),
    ],
)
def test_a_mishap_fails_one_check_and_is_its_observation(book, mishap, observed):
    broken = f"def solve(x):\n    if x == 1:\n        {mishap}\n    return x\n"
    checks = [{"input": n, "expected": n} for n in range(3)]
    record = checked(book, "solve = int", checks, broken, timeout=0.5 if "while" in mishap else 5)
    assert (record["status"], pattern(record["runs"]["broken"])) == ("verified", "101")
    assert observed in actuals(record["runs"]["broken"])[1]["value"]


def test_an_absolute_path_is_not_taken_for_a_relative_one(book):
    checks = [{"input": "a.csv", "expected": "a.csv"}]
    record = checked(book, "solve = str", checks, "from os.path import abspath as solve")
    assert actuals(record["runs"]["broken"]) == [f"<scratch>{os.sep}a.csv"]


def test_a_decimal_against_an_unquoted_number_is_explained(book):
    checked(book, "from decimal import Decimal as solve", [{"input": "1.10", "expected": 1.1}])
    assert "The result is text, as a `Decimal` is" in invoke(book, "check").out


def test_no_verdict_comes_from_a_repr(book):
    fixed = "class solve:\n    def __repr__(self): return 'x'\n"
    record = checked(book, fixed, [{"args": [], "expected": "x"}])
    assert record["status"] == "refuted"
    assert "Convert it in a `call`" in record["problems"][0]


@pytest.mark.parametrize(
    ("broken", "keys", "cause"),
    [
        ("\ndef solve(:", {}, "(line 2): SyntaxError"),
        ("import not_installed", {}, "(line 1): ModuleNotFoundError"),
        ("def slove(x): pass", {}, "it defines no `solve`"),
        (WRONG, {"setup": "1 / 0"}, "(line 1 of `setup`): ZeroDivisionError"),
        (WRONG, {"checks": [{"call": "solve(", "expected": 1}]}, "(line 1 of a check's `call`)"),
    ],
)
def test_code_that_cannot_be_loaded_is_an_error_and_not_a_failing_check(book, broken, keys, cause):
    book.add_folder(files={"broken.py": broken}, **keys)
    record = records(book)["AGE-2"]
    assert (record["status"], record["runs"]["broken"]["observations"]) == ("error", [])
    assert "broken could not be loaded" in record["problems"][0]
    assert cause in record["problems"][0]
