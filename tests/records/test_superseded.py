"""`superseded` is ours in a case from a repository or a folder, and else its author's own."""

import pytest

from faultbook.records.folders import read_folder
from faultbook.records.problems import RecordError
from faultbook.records.validation import to_record
from tests.helpers import json_case

VERSIONS = {"broken": {"commit": "1" * 40}, "fixed": {"commit": "2" * 40}}
CASE = {"id": "A-1", "title": "A", "repo": "shop", "implementations": VERSIONS, "tests": ["t.py"]}


@pytest.mark.parametrize("key", ["superseded", "supersedes"])
@pytest.mark.parametrize("value", [True, False, "no", "", "AGE-2", {"by": "AGE-2"}])
def test_a_json_record_with_its_own_sources_keeps_its_own_field(key, value):
    notices = []
    assert to_record(json_case(**{key: value}), notices.append) == to_record(json_case())
    assert notices == []


@pytest.mark.parametrize("value", [True, "no", " "])
def test_it_must_be_a_reason(value, book):
    with pytest.raises(RecordError, match=r"^superseded: "):
        to_record(CASE | {"superseded": value})
    if value != " ":
        with pytest.raises(RecordError, match=r"^superseded: "):
            read_folder(book.add_folder(superseded=value), None, print)


def test_the_reason_is_kept(book):
    assert to_record(CASE | {"superseded": "By design"}).superseded == "By design"
    assert (
        read_folder(book.add_folder(superseded="By design"), None, print)[0].superseded
        == "By design"
    )
