import os

import pytest

from faultbook.records.discovery import discover
from tests.helpers import json_case
from tests.records.reading import ids, problem

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")


def test_records_are_found_at_any_depth_whatever_their_paths(book):
    book.add(json_case("A"), "a b/été/ONE.JSON")
    book.add(json_case("B"), "b.JsonL")
    book.add_folder("deep/down/C")
    assert ids(book.records) == ["A", "B", "C"]


def test_clutter_is_passed_over_in_silence(book):
    for name in [".DS_Store", "._a.json", "README.md", "a.json~", "a.json.bak", "__MACOSX/a.json"]:
        book.write(f"records/{name}", "junk")
    notices = []
    assert (ids(book.records, notices), notices) == ([], [])


def test_a_file_of_another_kind_gets_a_notice(book):
    book.write("records/case.xlsx", "junk")
    notices = []
    assert ids(book.records, notices) == []
    assert "case.xlsx: skipped" in notices[0]


def test_json_in_a_case_folder_is_a_helper_and_not_a_record(book):
    book.add_folder(files={"data/rates.json": "{}"})
    assert ids(book.records) == ["AGE-2"]


@pytest.mark.parametrize("case_file", ["case.yml", "CASE.YAML"])
def test_any_file_of_a_case_stands_for_it_once(book, case_file):
    folder = book.add_folder(files={"data/rates.json": "{}"})
    (folder / "case.yml").rename(folder / case_file)
    named = [folder / "fixed.py", folder / "data" / "rates.json", folder]
    assert [source.path for source in discover(map(str, named), print)] == [str(folder)]


def test_a_stray_case_file_above_the_records_does_not_swallow_them(book):
    book.write("case.yml", "title: A draft")
    book.add(json_case())
    assert ids(book.records) == ["AGE-1"]


@needs_links
def test_a_link_out_of_the_records_is_not_followed(book):
    (book.records / "a.json").symlink_to(book.add(json_case(), "../outside.json"))
    assert "leads out of the records folder" in problem(book.records).message


@needs_links
def test_a_link_out_of_a_case_folder_is_not_published(book):
    (book.add_folder() / "notes.txt").symlink_to(book.write("private.txt", "secret"))
    found = problem(book.records)
    assert (found.file, found.message) == (
        "notes.txt",
        "is a link that leads out of the case folder",
    )
