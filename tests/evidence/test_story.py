from faultbook.evidence.model import Evidence
from faultbook.evidence.story import attempt_effect, smallest_failure
from tests.evidence.runs import outcome


def test_an_attempt_mends_leaves_and_breaks_checks():
    outcomes = {"broken": outcome(0, 0, 1, 1), "attempt": outcome(1, 0, 0, 1)}
    assert attempt_effect(Evidence("verified", [], outcomes)) == ([1], [2], [3])


def test_the_smallest_failure_is_the_one_that_takes_least_reading():
    evidence = Evidence("verified", [], {"broken": outcome(1, [0, 0, 0], 22)})
    assert smallest_failure(evidence, "broken") == 2
