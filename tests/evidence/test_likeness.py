"""What counts as the same failure."""

from dataclasses import replace

import pytest

from faultbook.base import values
from faultbook.evidence import observations
from faultbook.evidence.likeness import kind_of, says_the_same
from faultbook.evidence.observations import RAISED, STOPPED, Observation

MASKED = "TypeError\n\nDuring handling of the above exception, another"


def failure(message, tag=RAISED, stderr=""):
    actual = values.tagged(tag, message) if isinstance(message, str) else message
    return Observation("t", actual, "passed", False, stderr=stderr)


@pytest.mark.parametrize(
    ("before", "again", "now", "is_same"),
    [
        ("E: assert 1 == 2", "E: assert 1 == 2", "E: assert 3 == 2", False),
        ("E: 'a b'", "E: 'a b'", "E: 'a  b'", False),
        ("E: <Mock id='1'>", "E: <Mock id='1'>", "E: <Mock id='2'>", True),
        ("E: port 4001, 3 left", "E: port 4002, 3 left", "E: port 51000, 3 left", True),
        ("E: port 4001, 3 left", "E: port 4002, 3 left", "E: port 4003, 2 left", False),
        ("E: 2026-01-01 10:59:58", "E: 2026-01-01 10:59:59", "E: 2026-01-02 11:00:00", True),
        (
            "E: datetime(2026, 1, 1, 9)",
            "E: datetime(2026, 1, 1, 8)",
            "E: datetime(2027, 1, 2)",
            True,
        ),
        ("E: at /a/tmp_x1/f", "E: at /a/tmpb2/f", "E: at /a/tmp9_/f", True),
        ("E: at /a/tmp_x1/f", "E: at /a/tmpb2/f", "E: at /a/tmp9_/g", False),
        ("E: key 'a+b' is 1", "E: key 'c/d/e' is 1", "E: key 'xyz' is 1", True),
        ('E: File "a.py", line 3', 'E: File "a.py", line 3', 'E: File "a.py", line 9', True),
        ({"ok": False, "at": 1.5}, {"ok": False, "at": 2.5}, {"ok": False, "at": 9.25}, True),
        ({"ok": False, "at": 1.5}, {"ok": False, "at": 2.5}, {"ok": None, "at": 9.25}, False),
    ],
)
def test_only_what_varies_between_two_runs_is_set_aside(before, again, now, is_same):
    assert says_the_same(failure(before), failure(now), [failure(again)]) == is_same


def test_a_message_that_is_all_chance_is_told_by_who_raised_it():
    def raised(key, file):
        test = observations.TestDetails("t.py", 1, "t.py:2", None, "")
        return replace(failure(f"KeyError: {key}", stderr=f'File "{file}", line 2'), test=test)

    before, again = raised("a1", "shop.py"), raised("b2", "shop.py")
    found = [says_the_same(before, raised("id", file), [again]) for file in ("shop.py", "t.py")]
    assert found == [True, False]


def test_an_exception_that_hides_behind_another_counts():
    quiet, masked = failure("Failed: DID NOT WARN"), failure("Failed: DID NOT WARN", stderr=MASKED)
    assert (says_the_same(quiet, masked), says_the_same(masked, masked)) == (False, True)


def test_the_kind_of_a_failure_never_varies():
    failures = [failure("KeyError: 1"), failure("OSError: 1"), failure("hung", STOPPED), failure(1)]
    kinds = [kind_of(each) for each in (*failures, failure("KeyError: 2"))]
    assert [kinds.index(kind) for kind in kinds] == [0, 1, 2, 3, 0]
