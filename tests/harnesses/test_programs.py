import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.base import values
from faultbook.harnesses.program.output import program_outcome
from tests.evidence.runs import outcome, report, run
from tests.strategies import spoilt

PASSED, FAILED = json.dumps(report(1)), json.dumps(report(0))


@pytest.mark.parametrize("before", ["debug\n", "no line break ", f"{FAILED}\n"])
def test_what_is_printed_before_the_report_is_kept_and_harms_nothing(before):
    seen = program_outcome(run(f"{before}{PASSED}\r\n\n"))
    assert seen.passed
    assert seen.stdout.startswith(before)


@pytest.mark.parametrize(
    ("ended", "fault"),
    [
        (run(), "observed nothing: it printed nothing"),
        (run(f"{PASSED}\nbye"), "observed nothing: its last line is not a JSON object: `bye`"),
        (run(json.dumps(report())), "observed nothing: its list of observations is empty"),
        (run("", 1, stderr="Traceback\nKeyError: 1\n"), "crashed: it exited with code 1: KeyError"),
        (run(PASSED, -11), "crashed: it was killed by SIGSEGV"),
        (run(PASSED, limit="time"), "exceeded the time limit of 5 s of CPU"),
        (run(PASSED, limit="output"), "exceeded the output limit"),
        (run(PASSED, 1), "printed that every check passed, but exited with code 1"),
        (run(FAILED, 0), "printed that a check failed, but exited with code 0"),
        (run(json.dumps(report(0) | {"passed": True})), "against its own observations"),
        (run('{"observations": [{}], "passed": true}'), "observations[0].check: this required"),
    ],
)
def test_a_run_without_usable_observations_says_why(ended, fault):
    seen = program_outcome(ended)
    assert fault in seen.fault
    assert (seen.observations, seen.passed) == ([], False)


def test_the_programs_own_verdict_stands():
    printed = report(0.9999)
    printed["passed"] = printed["observations"][0]["passed"] = True
    assert program_outcome(run(json.dumps(printed))).passed


def test_a_printed_nan_is_tagged():
    assert outcome(math.nan).observations[0].actual == {"$type": "float", "value": "nan"}


@given(spoilt(report(1, [0])), st.sampled_from([0, 1]))
def test_any_report_gives_a_fault_or_sound_values(printed, exit_code):
    seen = program_outcome(run(json.dumps(printed), exit_code))
    assert bool(seen.fault) != bool(seen.observations)
    assert all(values.is_result([each.actual, each.expected]) for each in seen.observations)
