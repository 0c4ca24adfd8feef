import json

import pytest
from hypothesis import given, settings

from faultbook.base import values
from faultbook.base.values import comparable
from faultbook.evidence.differences import marked, summary
from faultbook.harnesses.calls.judging import observe
from faultbook.records.model import Check
from tests.evidence.runs import answered, run
from tests.strategies import any_json, spoilt

RETURNS, RAISES = Check(input=0, expected=[1]), Check(input=0, raises="LookupError")


def test_raises_accepts_a_subclass_and_nothing_else():
    assert observe(RAISES, answered({"error": ["KeyError", "LookupError"]})).passed
    assert not observe(RAISES, answered({"error": ["TypeError"]})).passed
    assert not observe(RAISES, answered({"value": "LookupError"})).passed


def test_an_exception_is_observed_as_it_is_and_compared_without_addresses():
    def raised(message):
        return observe(RETURNS, answered({"error": ["E"], "message": message})).actual

    assert raised("<A at 0x7f00aa10>") == {"$type": "raised", "value": "E: <A at 0x7f00aa10>"}
    assert comparable(raised("<A at 0x7f00aa10>")) == comparable(raised("<A at 0x7f00bb20>"))
    assert comparable(raised("jump at 0x7f00aa10")) != comparable(raised("jump at 0x7f00bb20"))


def test_a_right_answer_past_a_limit_fails():
    assert not observe(RETURNS, answered({"value": [1]}, limit="time")).passed


@pytest.mark.parametrize(
    "ended",
    [
        answered({"passed": True}),
        answered({"value": {"$type": "raised", "value": "LookupError"}}),
        run(answer='{"loaded": true}\n' + "[" * 100_000),
        run(answer='{"loaded": true}\n'),
    ],
)
def test_a_forged_answer_counts_as_a_crash(ended):
    seen = observe(RAISES, ended)
    assert (seen.passed, values.tag_of(seen.actual)) == (False, "stopped")


@settings(max_examples=300)
@given(
    any_json.map(lambda value: {"value": value})
    | spoilt({"error": ["E"], "message": "m", "too_large": None, "inputs_unchanged": True})
)
def test_any_answer_can_be_judged_explained_and_written_as_strict_json(answer):
    seen = observe(RETURNS, answered(answer))
    assert json.dumps(seen.actual, allow_nan=False, ensure_ascii=False).encode()
    assert marked(seen.actual, [seen.expected])
    assert seen.passed or summary(seen)
