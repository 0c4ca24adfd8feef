import json

import pytest
from hypothesis import given

from faultbook.base.progress import Progress
from faultbook.checking.examining import Extras, examine_case
from faultbook.checking.runnable import runnable_of
from faultbook.checking.session import session
from faultbook.config.options import Options
from faultbook.evidence.notation import show_question
from faultbook.evidence.observations import Question
from faultbook.harnesses.program.inputs import paired_calls
from faultbook.records.validation import to_record
from tests.evidence.runs import outcome, run
from tests.helpers import json_case
from tests.strategies import spoilt

PROGRAM = """
import json
observations = []
def solve(x):
    {body}
def check(actual):
    observations.append(dict(check="c", actual=actual, expected=actual, passed=True))
{harness}
print(json.dumps(dict(observations=observations, passed=True)))
"""


@pytest.fixture(scope="module")
def inputs():
    def inputs(harness, body="return x > 0", broken_harness=None):
        harnesses = {"broken": broken_harness or harness, "fixed": harness}
        sources = {
            r: {"source": PROGRAM.format(body=body, harness=h)} for r, h in harnesses.items()
        }
        case = to_record(json_case(implementations=sources))
        evidence = examine_case(opened.runner, case, runnable_of(case), Extras(inputs=True))
        return [question and show_question(question) for question in evidence.questions]

    with session(Options(use_cache=False, jobs=1), Progress(print)) as opened:
        yield inputs


def test_each_check_is_paired_with_the_call_before_it(inputs):
    assert inputs("check(solve(1)); check(solve(x=2))") == ["solve(1)", "solve(x=2)"]


def test_an_input_is_seen_before_the_function_changes_it(inputs):
    assert inputs("check(solve([1, (2,)]))", "return x.pop()") == ["solve([1, (2,)])"]


def test_recursive_calls_are_not_inputs(inputs):
    assert inputs("check(solve(3))", "return x and solve(x - 1)") == ["solve(3)"]


def test_a_call_that_raised_is_paired(inputs):
    harness = "try: solve(None)\nexcept TypeError: check('refused')"
    assert inputs(harness) == ["solve(None)"]


def test_a_check_that_makes_two_calls_has_no_input(inputs):
    assert inputs("check(solve(1) and solve(2)); check(solve(3))") == [None, "solve(3)"]


def test_a_check_that_changes_the_result_is_not_given_anothers_input(inputs):
    assert inputs("check(not solve(1)); check(not solve(-1))") == [None, None]


def test_checks_that_were_reordered_are_not_paired_by_coincidence(inputs):
    harness = "for x in (1, 2, 3, -1): check(solve(x))\nobservations.reverse()"
    assert inputs(harness) == [None] * 4


def test_calls_made_in_advance_are_paired_only_where_the_result_is_unique(inputs):
    harness = "for actual in [solve(x) for x in (1, 2, -1)]: check(actual)"
    assert inputs(harness) == [None, None, "solve(-1)"]


def test_an_input_that_is_not_data_is_not_shown(inputs):
    assert inputs("check(solve(object()))", "return 1") == [None]


def test_an_input_on_which_the_programs_disagree_is_not_shown(inputs):
    assert inputs("check(solve(1))", broken_harness="check(solve(2))") == [None]


def test_a_traced_run_that_printed_something_else_proves_nothing():
    line = json.dumps({"position": 0, "args": [1], "kwargs": {}, "result": 1})
    judged = outcome(1)
    assert paired_calls(judged, run(judged.stdout, answer=line))[0].args == [1]
    assert paired_calls(judged, run("other", answer=line)) == [None]


@given(spoilt({"position": 0, "args": [1], "kwargs": {"a": 1}, "result": 1, "raised": None}))
def test_any_forged_trace_gives_no_input_or_one_that_can_be_shown(line):
    judged = outcome(1)
    [call] = paired_calls(judged, run(judged.stdout, answer=json.dumps(line)))
    assert call is None or show_question(Question("f", call.args, call.kwargs)).encode()
