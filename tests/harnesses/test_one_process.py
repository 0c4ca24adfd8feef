"""A solution's calls share a process only where that cannot change its grade."""

import dataclasses

import pytest

from faultbook.base.progress import Progress
from faultbook.checking.runnable import runnable_of
from faultbook.checking.session import session
from faultbook.config.options import Options
from faultbook.records.validation import to_record
from tests.helpers import STORY

CHECKS = [
    {"input": [3, 1], "expected": [1, 3]},
    {"input": [], "expected": []},
    {"call": "solve([2]) + solve([2])", "expected": [2, 2]},
    {"input": None, "raises": "TypeError"},
]
SHARING = {
    "right": "solve = sorted",
    "a mutable default": "def solve(x, seen=[]):\n    seen += x\n    return sorted(seen)",
    "a global": "n = 0\ndef solve(x):\n    global n\n    n += 1\n    return n",
    "in place": "def solve(x):\n    x.sort()\n    return x",
    "talkative": "print('loading')\ndef solve(x):\n    print(x, end='')\n    return [x[0]]",
    "a class": "import heapq\nclass solve(list):\n    def __init__(self, x):\n        self.x = x",
    "endless": "def solve(x):\n    return solve(x)",
    "exits": "def solve(x):\n    raise SystemExit(3)",
    "torn": "def solve(:",
    "fails to load": "1 / 0",
}
FALLING_BACK = {
    "loops once": "def solve(x):\n    while x == []:\n        pass\n    return sorted(x)",
    "prints the separator": "def solve(x):\n    print('\\0')\n    return sorted(x)",
}
APART = {
    "a setting": "import csv\ndef solve(x):\n    return csv.field_size_limit(7)",
    "a module's attribute": "import math\ndef solve(x):\n    math.e += 1\n    return math.e",
    "a file": "def solve(x):\n    return open('log', 'a').tell() + open('log', 'a').write('.')",
}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    options = Options(cache_dir=tmp_path_factory.mktemp("cache"), use_cache=False, jobs=1)
    with session(options, Progress(print)) as opened:
        yield opened.bench.runner


class Counting:
    def __init__(self, runner):
        self.runner, self.runs = runner, 0

    def run(self, *arguments):
        self.runs += 1
        return self.runner.run(*arguments)


def seen_in(outcome):
    observations = [dataclasses.replace(seen, accidents=()) for seen in outcome.observations]
    return outcome.fault, observations, outcome.stdout, outcome.stderr


@pytest.mark.parametrize("name", SHARING | FALLING_BACK | APART)
def test_the_outcome_is_that_of_a_run_for_each_check(runner, name):
    versions = {role: {"source": ""} for role in ("broken", "fixed")}
    raw = {"id": "A", "checks": CHECKS, "implementations": versions, "timeout": 0.2}
    runnable = runnable_of(to_record(STORY | raw))
    [harness] = runnable.harnesses
    tree, counting = (
        runnable.subject.tree_of((SHARING | FALLING_BACK | APART)[name]),
        Counting(runner),
    )
    outcome = harness.sharing_process().run(counting, tree, 0, None)
    assert seen_in(outcome) == seen_in(harness.run(runner, tree, 0, None))
    usual = 1 if name in SHARING else len(CHECKS) + (name in FALLING_BACK)
    assert counting.runs == usual + (name == "fails to load")
