import gzip
import json

import pytest

from faultbook.records import limits
from faultbook.records.hashes import record_hash
from tests.helpers import json_case
from tests.records.reading import ids, problem, read

FIRST, SECOND = json_case("A", title="Café “crème” at 5 €"), json_case("B")
A, B = (json.dumps(record, ensure_ascii=False) for record in (FIRST, SECOND))
LAYOUTS = {
    "list.json": json.dumps([FIRST, SECOND], indent=2, sort_keys=True, ensure_ascii=False),
    "list.txt": f"[{A},\n{B}]",
    "lines.jsonl": f"\n{A}\n  \n{B}",
    "lines.jsonl.gz": f"{A}\n{B}\n",
    "list.jsonl": f"[\n{A},\n{B}\n]",
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")],
)
def test_a_file_reads_the_same_however_it_was_saved(book, name, encoding, newline):
    data = LAYOUTS[name].replace("\n", newline).encode(encoding)
    path = book.write(f"records/{name}", gzip.compress(data) if name.endswith(".gz") else data)
    found = read(path, encoding="cp1252")  # which a Unicode file does not heed
    assert [record_hash(r.raw) for r in found] == [record_hash(FIRST), record_hash(SECOND)]


def test_an_archive_that_a_browser_unpacked_is_still_read(book):
    assert ids(book.write("records/a.jsonl.gz", A)) == ["A"]


def test_a_line_separator_inside_a_string_does_not_end_the_line(book):
    line = json.dumps(json_case(title="a\u2028b\x85c"), ensure_ascii=False)
    assert ids(book.write("records/a.jsonl", line)) == ["AGE-1"]


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", f"{A}\n{{oops\n{B}"), ("a.json", f"[{A},\n7,\n{B}]")], ids="ab"
)
def test_a_bad_record_names_its_line_and_hides_no_other(book, name, text):
    path = book.write(f"records/{name}", text)
    assert ids(path) == ["A", None, "B"]
    assert read(path)[1].problem.line == 2


@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", "Notes"), ("a.txt", "[ ] to do"), ("a.txt", ""), ("a.jsonl", "")]
)
def test_a_file_that_holds_no_records_gets_only_a_notice(book, name, text):
    notices = []
    assert ids(book.write(f"records/{name}", text), notices) == []
    assert f"{name}: skipped" in notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"id": "a",\n}', "comma"),
        ('// note\n{"id": "a"}', "JSON has no comments"),
        ("```json\n{}\n```", "Markdown fence"),
        ("{}\n{}", "name the file .jsonl"),
        ('{"id": "a", "id": "b"}', "the key `id` appears twice"),
        ('"text"', "is not a record"),
        (b"{\x81}", "not valid utf-8"),
    ],
)
def test_bad_json_is_refused_with_its_cause(book, text, cause):
    assert cause in problem(book.write("records/a.json", text)).message


def test_a_truncated_archive_is_reported(book):
    path = book.write("records/a.jsonl.gz", gzip.compress(f"{A}\n{B}\n".encode())[:-12])
    assert "cannot be read" in read(path)[-1].problem.message


def test_an_overlong_line_ends_its_file_and_no_other(book):
    book.write("records/a.jsonl", f"{A}\n{'x' * (limits.RECORD_SIZE + 1)}\n{A}\n")
    book.write("records/b.json", B)
    assert ids(book.records) == ["A", None, "B"]
    assert "limit of 8 MiB" in read(book.records)[1].problem.message


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.json.gz"])
@pytest.mark.parametrize("filling", [b"0", b"\n", b"0\n", b"0,", b" " * 99_999 + b"\n"], ids=len)
def test_a_gzip_bomb_is_refused_early(book, name, filling):
    member = gzip.compress(filling * (limits.MIB // len(filling)))
    found = read(book.write(f"records/{name}", member * 2_000))  # 2 GB, were it all unpacked
    assert len(found) <= limits.TINY_ENTRIES + 1
    assert "limit" in found[-1].problem.message


def test_a_list_of_scraps_is_not_reported_one_by_one(book):
    found = read(book.write("records/a.json", json.dumps([0] * 100_000)))
    assert len(found) == limits.TINY_ENTRIES + 1
    assert "the rest is not read" in found[-1].problem.message


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 100_000])
def test_deep_nesting_is_refused(book, depth):
    path = book.write("records/a.json", '{"a":' * depth + "1" + "}" * depth)
    assert "nested more than 64" in problem(path).message


def test_a_number_with_too_many_digits_is_refused(book):
    path = book.write("records/a.json", '{"a": ' + "1" * (limits.DIGITS + 1) + "}")
    assert "digits" in problem(path).message
