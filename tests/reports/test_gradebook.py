import csv

import pytest

from faultbook.reports.gradebook import csv_report
from faultbook.reports.tally import Tally
from tests.reports.results import HOSTILE, hostile, obeyed, result


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1", "+1", "-1", "@A", " =1", "\t=1", "\uff1d1", "a;=1", 'a;"=1']
)
def test_no_cell_can_become_a_formula(text, delimiter):
    rows = csv_report([result("failed", text, text)], Tally(), [text])
    cells = [cell.strip() for row in csv.reader(rows, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@\uff1d"))] == []


def test_hostile_text_stays_inert_and_within_its_cell():
    report = "".join(csv_report([hostile("failed")], Tally(), [HOSTILE]))
    assert obeyed(report) == []
    assert [len(row) for row in csv.reader(report.splitlines())] == [9, 9]
