import click

from faultbook.reports.tally import Tally
from faultbook.reports.text import text_report
from tests.evidence.runs import outcome
from tests.reports.results import hostile, obeyed, result


def text(*results):
    return "".join(text_report(results, Tally()))


def test_a_record_is_one_line_with_its_scores_and_the_totals_come_last():
    report = text(result(outcomes={"broken": outcome(0, 1), "fixed": outcome(1, 1)}))
    assert click.unstyle(report) == (
        "verified  A  broken 1/2  fixed 2/2\n\n"
        "1 record: 1 verified (2 executed, 0 cached; not sandboxed)\n"
    )


def test_hostile_text_stays_inert():
    own_style = click.style("refuted  ", "red", bold=True)
    assert obeyed(text(hostile("refuted")).replace(own_style, "refuted")) == []


def test_a_flood_of_bad_records_is_cut_short_and_counted():
    report = text(*[result("invalid")] * 150)
    assert report.count("a problem") == 100
    assert "and 50 more with problems" in report


def test_no_grade_is_ever_left_out():
    report = text(*[result("passed", name="ada")] * 2_100, *[result("failed", name="bob")] * 150)
    assert (report.count("ada.json\n"), report.count("bob.json\n")) == (2_100, 150)
