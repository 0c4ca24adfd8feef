from msgspec import structs

from faultbook.base import values
from faultbook.evidence import observations
from faultbook.evidence.model import Evidence
from faultbook.evidence.story import attempt_effect, smallest_failure
from tests.evidence.runs import outcome


def test_an_attempt_mends_leaves_and_breaks_checks():
    outcomes = {"broken": outcome(0, 0, 1, 1), "attempt": outcome(1, 0, 0, 1)}
    assert attempt_effect(Evidence("verified", [], outcomes)) == ([1], [2], [3])


def test_the_smallest_failure_is_the_one_that_takes_least_reading():
    evidence = Evidence("verified", [], {"broken": outcome(1, [0, 0, 0], 22)})
    assert smallest_failure(evidence, "broken") == 2


def test_a_failure_that_shows_no_value_is_the_last_choice():
    def failing(*messages):
        test = observations.TestDetails("test_a.py", 1, None, None, "")
        raised = (values.tagged("raised", f"AssertionError{message}") for message in messages)
        seen = [observations.Observation("a", each, "passed", False, test=test) for each in raised]
        broken = structs.replace(outcome(0), observations=seen)
        return smallest_failure(Evidence("verified", [], {"broken": broken}), "broken")

    vague = [
        "",
        ": assert False\n +  where False = f()",
        ": assert not True",
        ": False is not true",
    ]
    assert failing(*vague, ": assert [100, 250, 250, 4000] == [100, 250, 4000], the rows") == 4
    assert failing(*vague) == 0
