import pytest

from faultbook.harnesses.program.solutions import without_harness

ROWS = repr(["row"] * 300)


@pytest.mark.parametrize(
    ("line", "is_needed"), [(f"rows = {ROWS}", False), (f"rows = {ROWS} * N", True)]
)
def test_a_long_line_stays_whole_with_what_it_names(line, is_needed):
    source = f"N = 2\n{line}\nfixtures = {ROWS}\ndef solve():\n    return rows\n"
    first = "N = 2" if is_needed else ""
    assert without_harness(source, "solve") == f"{first}\n{line}\n\ndef solve():\n    return rows\n"
