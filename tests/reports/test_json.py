import json
import math

import msgspec

from faultbook.reports.json import json_report
from faultbook.reports.tally import Tally
from tests.evidence.runs import outcome
from tests.reports.results import HOSTILE, hostile, obeyed, result


def strictly(*results):
    return msgspec.json.decode("".join(json_report(results, Tally())))


def test_a_report_of_nothing_is_still_json():
    assert strictly()["records"] == []


def test_values_that_json_cannot_hold_are_tagged():
    [record] = strictly(result(outcomes={"broken": outcome([math.inf, "\ud800"])}))["records"]
    assert record["runs"]["broken"]["observations"][0]["actual"] == [
        {"$type": "float", "value": "inf"},
        {"$type": "str", "value": [0xD800]},
    ]


def test_hostile_text_stays_inert_and_reads_back_unchanged():
    report = "".join(json_report([hostile("refuted")], Tally()))
    assert obeyed(report) == []
    assert msgspec.json.decode(report) == json.loads(report)
    assert json.loads(report)["records"][0]["runs"]["fixed"]["stdout"] == HOSTILE
