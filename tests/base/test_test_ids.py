import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.base import test_ids

parse = test_ids.TestId.parse
ID = "app/[id]/test_a.py::TestB::test_c[x::y/[z]]"


def test_an_id_of_pytest_3_is_the_same_test_as_today_s():
    assert str(parse("a.py::TestA::()::test_b[::()]")) == "a.py::TestA::test_b[::()]"


def test_an_id_is_cut_at_its_file_and_its_parameters_whatever_they_hold():
    assert parse(ID) == ("app/[id]/test_a.py", ("TestB", "test_c"), "[x::y/[z]]")
    assert parse(ID).function == "app/[id]/test_a.py::TestB::test_c"


@given(st.text("a/:[]"))
def test_any_text_is_spelt_as_it_was(text):
    assert str(parse(text)) == text


@pytest.mark.parametrize("holder", ["app", "app/[id]/", "app/[id]/test_a.py::TestB", ID])
def test_a_test_lies_within_its_holders_and_not_within_a_part_of_their_names(holder):
    assert parse(ID).is_within(holder)
    assert not parse(ID).is_within(holder[:-2])
