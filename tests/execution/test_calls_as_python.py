"""A call sees no more of its driver than plain Python would show it, and may print at will."""

import json
import subprocess
import tracemalloc

import pytest
from msgspec.structs import replace

from faultbook.base.trees import Tree
from faultbook.execution import limits
from faultbook.execution.guest.output import HEAD, MARK, TAIL
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.records.model import Check, Submission
from tests.execution.support import call, environment, script


@pytest.fixture(params=["forked", "plain"])
def runner(request):
    return request.getfixturevalue(request.param)


def answer(run):
    assert run.limit is None
    return json.loads(run.answer.splitlines()[-1])


# Imports some packages, and lists the submodules that each then offers.
OFFERED = """
import sys
def solve():
    for name in {names}:
        __import__(name)
    return {{
        name: sorted(n for n in vars(sys.modules[name]) if f"{{name}}.{{n}}" in sys.modules)
        for name in {names}
    }}
"""


@pytest.mark.parametrize("names", [["collections", "importlib", "json"], ["typing", "collections"]])
def test_a_package_offers_the_submodules_that_it_does_in_plain_python(runner, names):
    source = OFFERED.format(names=names)
    program = f"{source}print(solve())"
    python = environment().interpreter.executable
    fresh = subprocess.run([python, "-c", program], capture_output=True, text=True, check=True)
    assert str(answer(runner.run(call(source)))["value"]) == fresh.stdout.strip()
    assert runner.run(script(program)).stdout == fresh.stdout


def test_no_submodule_is_loaded_that_its_package_would_not_load(forked):
    listing = "import sys; print(*sorted(sys.modules))"
    loaded = forked.run(call(f"def solve():\n    {listing}")).stdout.split()
    python = environment().interpreter.executable
    for package in {name.partition(".")[0] for name in loaded if "." in name} - {"encodings"}:
        fresh = subprocess.check_output([python, "-c", f"import {package}; {listing}"], text=True)
        assert {name for name in loaded if name.startswith(f"{package}.")} <= {*fresh.split()}


@pytest.mark.parametrize("name", ["json", "ast", "typing", "select"])
def test_a_helper_hides_a_module_that_the_driver_uses(runner, name):
    job = call(f"from {name} import solve", files={f"{name}.py": b"solve = lambda: 7"})
    assert answer(runner.run(job))["value"] == 7


def test_modules_that_the_driver_loaded_work_when_imported_again(runner):
    source = """
        import ctypes, typing, collections.abc, importlib.util, select, struct
        def solve():
            return [ctypes.pointer(ctypes.c_int(7))[0], isinstance([], typing.Sized)]
        """
    assert answer(runner.run(call(source)))["value"] == [7, True]


@pytest.mark.parametrize(
    "printing",
    [
        "print('x' * 70_000_000)",
        "[print('x' * 999) for _ in range(6_000)]",
        "[sys.stdout.buffer.write(b'x' * 999_999) for _ in range(6)]",
        "[os.write(1, b'x' * 999_999) for _ in range(6)]",
        "subprocess.run([sys.executable, '-c', 'print(\"x\" * 6_000_000)'], check=True)",
    ],
)
def test_printing_too_much_cuts_the_output_and_fails_nothing(runner, printing):
    source = (
        f"import os, subprocess, sys\ndef solve():\n    {printing}\n    print('end')\n    return 7"
    )
    run = runner.run(replace(call(source), cuts_output=True))
    assert answer(run)["value"] == 7
    assert len(run.stdout) <= limits.OUTPUT
    assert run.stdout.count("cut short") == 1
    assert run.stdout.startswith("xxx") and run.stdout.endswith("end\n")


def test_where_output_is_cut_does_not_depend_on_when_it_was_measured(runner):
    source = """
        import os, time
        def solve():
            os.write(1, b"x" * 5_000_000)
            time.sleep(0.2)
            os.write(1, b"end")
        """
    head, tail = runner.run(replace(call(source), cuts_output=True)).stdout.split(MARK.decode())
    assert (len(head), len(tail), tail[-4:]) == (HEAD, TAIL, "xend")


def test_output_is_cut_before_it_reaches_the_limit_on_a_file(forked):
    source = """
        import os, time
        def solve():
            for _ in range(8):
                os.write(1, b"x" * 9_000_000)
                while os.fstat(1).st_size > 32_000_000:
                    time.sleep(0.01)
            return 7
        """
    assert answer(forked.run(replace(call(source), cuts_output=True)))["value"] == 7


def test_a_traceback_survives_the_cut(runner):
    run = runner.run(call("import sys\nprint('x' * 5_000_000, file=sys.stderr)\n1 / 0"))
    assert run.stderr.endswith("ZeroDivisionError: division by zero\n")


def test_a_result_is_measured_by_its_size_and_not_by_its_escapes(runner):
    run = runner.run(call("solve = lambda: 'я' * 1_000_000 + '\\u2028'"))
    assert answer(run)["value"] == "я" * 1_000_000 + "\u2028"


def test_output_that_is_thrown_away_is_not_held(forked):
    source = "import sys\ndef solve():\n    for f in sys.stdout, sys.stderr: f.write('x' * 10**6)"
    record = Submission(kind="submission", id="s", source=source)
    harness = CallHarness.of(record, [Check(args=[], expected=None)] * 40)
    tracemalloc.start()
    try:
        outcome = harness.run(forked, Tree.of_source("solution.py", source), 0, None)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert outcome.passed
    assert peak < 7 * limits.OUTPUT  # all of it would be 20 times the limit
