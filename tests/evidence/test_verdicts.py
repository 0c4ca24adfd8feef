import json

import pytest
from hypothesis import given, settings

from faultbook.evidence.model import STATUSES
from faultbook.evidence.verdicts import judge_case, judge_submission
from faultbook.harnesses.program.output import printed_drift, program_outcome
from faultbook.records.problems import RecordError
from faultbook.records.validation import to_record
from tests.evidence.runs import outcome, report, run
from tests.helpers import json_case
from tests.strategies import spoilt

SOUND = {"broken": [outcome(0, 0)], "attempt": [outcome(1, 0)], "fixed": [outcome(1, 1)]}
SILENT = program_outcome(run())


def judged(stored=None, **repeats):
    """`stored` is what the record says of its broken program."""
    evidence = judge_case(
        to_record(json_case(verification={"broken": stored})), SOUND | repeats, printed_drift
    )
    return evidence.status, *(problem.message for problem in evidence.problems)


def test_a_story_that_holds_is_verified():
    assert judged() == ("verified",)


def test_stored_results_that_agree_change_nothing():
    stdout = "other debugging\n" + json.dumps(report(0, 0))
    assert judged(report(0.0, 0) | {"exit_code": 1, "stdout": stdout}) == ("verified",)


@pytest.mark.parametrize(
    ("repeats", "message"),
    [
        (
            {"broken": [outcome(1, 1)]},
            "broken passes every check, so the checks do not show the bug",
        ),
        ({"attempt": [outcome(1, 1)]}, "attempt passes every check, so it is not wrong"),
        ({"fixed": [outcome(1, 7)]}, "fixed fails check 2 (c2): 7, expected 1"),
        ({"broken": [outcome(0)]}, "broken makes 1 check, and fixed makes 2"),
        ({"broken": [outcome(0, 0, expected=2)]}, "check 1 (c1): broken expects 2, fixed 1"),
        ({"broken": [outcome(0, 0, expected=True)]}, "check 1 (c1): broken expects True, fixed 1"),
    ],
)
def test_a_false_story_is_refuted(repeats, message):
    assert judged(**repeats)[:2] == ("refuted", message)


def test_programs_that_name_their_checks_differently_are_refuted():
    renamed = program_outcome(run(json.dumps(report(0, 0)).replace("c2", "other"), 1))
    assert judged(broken=[renamed]) == (
        "refuted",
        'check 2 is "other" in broken, and "c2" in fixed',
    )


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (report(0, 5), "check 2 (c2), `actual`: stored 5, seen 0"),
        (report(0, False), "check 2 (c2), `actual`: stored False, seen 0"),
        (report(0), "1 check stored, but 2 seen"),
        ({"passed": True}, "`passed`: stored True, seen False"),
        ({"exit_code": 0}, "`exit_code`: stored 0, seen 1"),
        (
            report(0, 0) | {"stdout": json.dumps(report(0, 5))},
            "in `stdout`, check 2 (c2), `actual`: stored 5, seen 0",
        ),
    ],
)
def test_stored_results_that_differ_have_drifted(stored, message):
    assert judged(stored) == ("drifted", f"broken: {message}")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (outcome(0, 3), "check 2 (c2): `actual` was 0 in run 1, and 3 in run 2"),
        (outcome(0), "run 1 made 2 checks, and run 2 made 1"),
        (SILENT, "run 1 gave observations, but run 2 observed nothing: it printed nothing"),
    ],
)
def test_runs_that_disagree_are_flaky(second, message):
    assert judged(broken=[outcome(0, 0), second]) == ("flaky", f"broken varies: {message}")


def test_the_first_status_that_applies_wins():
    faults = {
        "error": {"attempt": [SILENT]},
        "flaky": {"broken": [outcome(0, 0), outcome(0, 3)]},
        "refuted": {"fixed": [outcome(1, 0)]},
        "drifted": {"stored": report(9, 9)},
    }
    for status in list(faults):
        assert judged(**{k: v for fault in faults.values() for k, v in fault.items()})[0] == status
        del faults[status]


def test_a_flood_of_problems_is_capped():
    wrong = [outcome(*[0] * 50)]
    assert judged(broken=wrong, attempt=wrong, fixed=wrong)[21:] == ("and 30 more problems",)


@pytest.mark.parametrize(
    ("saved", "verdict"),
    [
        ([{"name": "c2", "passed": False}, {"name": "c1", "passed": True}], ["verified"]),
        ([{"passed": True}], ["verified"]),
        ([{"passed": False}], ["drifted", "check 1 (c1) was saved as failed, but now passes"]),
        (
            [{"name": "c2", "passed": True}],
            ["drifted", "check 2 (c2) was saved as passed, but now fails: 0, expected 1"],
        ),
        (
            [{"name": "gone", "passed": True}],
            ["drifted", """the saved check "gone" is not one of the case's"""],
        ),
    ],
)
def test_a_submission_is_judged_by_its_saved_verdicts(saved, verdict):
    raw = {"kind": "submission", "id": "s", "case": "A", "source": "", "checks": saved}
    evidence = judge_submission(to_record(raw), [outcome(1, 0)])
    assert [evidence.status, *(problem.message for problem in evidence.problems)] == verdict


@settings(max_examples=300)
@given(spoilt(report([0], {"a": 0})), spoilt(report([0], {"a": 0})))
def test_any_report_and_any_stored_results_get_a_status(printed, stored):
    seen = program_outcome(run(json.dumps(printed), 1))
    try:
        status, *messages = judged(stored | {"stdout": json.dumps(stored)}, broken=[seen])
    except RecordError as error:
        assert str(error).startswith("verification.broken")
    else:
        assert status in STATUSES
        assert bool(messages) == (status != "verified")
