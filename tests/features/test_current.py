"""The pure rules about current: what counts as the same failure, and where a fix now lies."""

import pytest

from faultbook.base import values
from faultbook.evidence import observations
from faultbook.evidence.observations import RAISED, STOPPED, Observation
from faultbook.evidence.presence import judge_tree
from faultbook.evidence.runs import outcome_of_runs
from faultbook.features.regressions.current import STATES
from faultbook.features.regressions.places import repaired_lines
from tests.evidence.runs import run


def failure(message="AssertionError: assert 1 == 2", line=5, tag=RAISED, stderr=""):
    details = observations.TestDetails("t.py", 1, f"t.py:{line}", None, "")
    return Observation(
        "t", values.tagged(tag, message), "passed", False, stderr=stderr, test=details
    )


PASS = Observation("t", "passed", "passed", True)
QUIET = "Failed: DID NOT WARN"
MASKED = failure(QUIET, stderr="TypeError\n\nDuring handling of the above exception, another")
HANG = failure("exceeded the time limit of 5 s", tag=STOPPED)


@pytest.mark.parametrize(
    ("broken", "current", "state"),
    [
        ([failure(), PASS], [PASS, failure()], "fixed"),  # the second never showed this bug
        ([failure(), failure()], [failure(line=6), failure()], "regressed"),
        ([failure()], [failure(line=6)], "changed"),
        ([failure()], [failure("AssertionError: assert 3 == 2")], "changed"),
        ([failure("E: <Mock id='1'>")], [failure("E: <Mock id='2'>")], "regressed"),
        ([failure(QUIET)], [MASKED], "changed"),
        ([MASKED], [failure(QUIET, stderr=f"Other{MASKED.stderr}")], "changed"),
        ([MASKED], [MASKED], "regressed"),
        ([HANG], [HANG], "regressed"),
        ([failure()], [HANG], "changed"),
    ],
)
def test_only_the_same_failure_is_a_regression(broken, current, state):
    before, now = (outcome_of_runs([run()], seen, None) for seen in (broken, current))
    assert STATES[judge_tree({"broken": before}, now, "current").bug] == state


@pytest.mark.parametrize(
    ("broken", "fixed", "current", "places"),
    [
        ("abc", "aXc", "12aXc", [(4, 4, False)]),
        ("abc", "aXYc", "12abc", [(4, 4, True)]),
        ("ac", "aXYc", "1ac", [(3, 3, True)]),  # its lines are gone, so the one after them
        ("abbc", "ac", "1abbc", [(3, 4, True)]),  # what it removed is there again
        ("abcde", "XbcdY", "Xbcde", [(1, 1, False), (5, 5, True)]),
        ("a", "aX", "", [(1, 1, True)]),
    ],
)
def test_a_fix_s_lines_are_followed_into_today_s_file(broken, fixed, current, places):
    assert list(repaired_lines(broken, fixed, current)) == places
