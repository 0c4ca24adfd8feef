import os

import pytest

from faultbook.records.catalog import Listing, heading_of
from faultbook.records.discovery import Source
from faultbook.records.entries import entries_of
from faultbook.records.problems import RecordError
from faultbook.records.rewriting import rewrite
from faultbook.records.writing import replacing
from tests.helpers import json_case


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(book):
    path = book.write("records/a.json", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(book.records.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_replaced_file_keeps_its_permissions(book):
    path = book.write("records/a.json", "old")
    path.chmod(0o600)
    with replacing(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_record_that_was_edited_meanwhile_is_not_overwritten(book):
    source = Source(str(book.add(json_case())), "json")
    [entry] = entries_of(source, print)
    path = book.add(json_case(title="Edited"))
    with pytest.raises(RecordError, match="changed meanwhile"):
        rewrite(source, {Listing(heading_of(entry), source, 0): "{}"})
    assert "Edited" in path.read_text()
