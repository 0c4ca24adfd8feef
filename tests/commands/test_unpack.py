import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faultbook.base import values
from faultbook.records.entries import Entry
from faultbook.records.folders import read_folder
from faultbook.records.loading import load
from faultbook.records.unpacking import unpacked_files
from faultbook.records.validation import to_record
from tests.commands.invoking import invoke
from tests.helpers import BROKEN, CHECKS, FIXED, ROOT, STORY, json_case
from tests.strategies import scalars

SOURCES = {"broken": {"source": BROKEN}, "fixed": {"source": FIXED}}
CASE = {"id": "007", **STORY, "implementations": SOURCES, "checks": CHECKS}
NESTED = values.encode({frozenset({1})}, exact=True)


def read_back(record, folder):
    for name, content in unpacked_files(record).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return read_folder(folder, None, pytest.fail)[0]


def test_a_download_is_unpacked_checked_edited_and_graded(book):
    files = {".env": "A=1\r\n", "data/raw.bin": {"base64": "/wA="}}
    book.write("record.json", json.dumps(CASE | {"files": files}))
    assert (
        "faultbook grade record.json age/broken.py"
        in invoke(book, "unpack", "record.json", "age").out
    )
    assert (book.root / "age/data/raw.bin").read_bytes() == b"\xff\x00"
    assert load(Entry(str(book.root / "age"))).raw["files"] == files
    assert invoke(book, "check", "age").code == 0
    assert invoke(book, "grade", "record.json", "age/broken.py").code == 1
    book.write("age/broken.py", BROKEN.replace(">", ">="))
    assert invoke(book, "grade", "record.json", "age/broken.py").code == 0


def test_whole_programs_run_alone_and_are_graded_after_an_edit(book):
    book.write("record.json", json.dumps(json_case()))
    invoke(book, "unpack", "record.json", "age")
    broken = book.root / "age/broken.py"
    assert subprocess.run([sys.executable, broken], capture_output=True).returncode == 1
    broken.write_text(broken.read_text().replace("> 18", ">= 18"))
    assert invoke(book, "grade", "record.json", "age/broken.py").code == 0


def test_a_submissions_file_stays_within_the_folder(book):
    record = {"kind": "submission", "id": "s", "source": FIXED, "task": "Do.", "checks": CHECKS}
    book.write("record.json", json.dumps(record | {"file": "../../ada.py"}))
    invoke(book, "unpack", "record.json", "s")
    assert [path.name for path in (book.root / "s").iterdir()] == ["ada.py"]


@pytest.mark.parametrize(
    "fields",
    [
        {"tests": ["test_age.py::test_it"], "files": {"test_age.py": "import solution\n"}},
        {"environment": "web", "exact": True, "timeout": 1.5, "variant": "01", "aliases": ["1e3"]},
        {
            "repo": "shop",
            "tests": ["tests/test_tax.py::test_refund[a b]"],
            "implementations": {"broken": {"commit": "1" * 40}, "fixed": {"patch": "--- a\r\n"}},
        },
    ],
)
def test_every_kind_of_case_is_read_back_as_it_was(tmp_path, fields):
    record = to_record(CASE | {"prose_format": "markdown"} | fields)
    assert read_back(record, tmp_path) == record


def test_each_case_folder_of_ours_is_read_back_as_it_was(tmp_path):
    for number, case_file in enumerate(sorted((ROOT / "records").rglob("case.yml"))):
        record = load(Entry(str(case_file.parent))).record
        assert read_back(record, tmp_path / str(number)) == record


_keys = scalars | st.tuples(st.integers(), st.text(max_size=3))
_arguments = st.recursive(
    scalars | st.decimals(allow_nan=False) | st.dates() | st.sets(_keys, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(_keys, inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=50)
@given(_arguments, st.text(" \n\t#:-'\"a\x85é", min_size=1).filter(str.strip))
def test_any_argument_and_any_text_survive(tmp_path_factory, argument, text):
    encoded = values.encode(argument, exact=True)
    record = to_record(
        CASE | {"contract": text, "checks": [{"input": encoded, "expected": encoded}]}
    )
    again = read_back(record, tmp_path_factory.mktemp("case"))
    [check] = again.checks
    passed = eval(check.call, {"solve": lambda x: x}) if check.call else values.decode(check.input)
    assert json.dumps(values.encode(passed, exact=True)) == json.dumps(encoded)
    assert values.equal(values.encode(values.decode(check.expected)), values.encode(argument))
    assert again.contract == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "record.json:1: is not valid JSON"),
        (json.dumps([CASE, CASE]), "record.json: holds several records"),
        (json.dumps(CASE | {"files": {"../up.py": ""}}), "is not a relative path"),
        (json.dumps(CASE | {"files": {"Case.yml": ""}}), "its helper `Case.yml`"),
        (json.dumps(CASE | {"checks": [{"input": 1, "expected": NESTED}]}), "case.yml cannot"),
        (json.dumps(CASE | {"sha256": "0" * 64}), "but the record hashes to"),
    ],
)
def test_a_record_that_cannot_be_unpacked_is_named_and_nothing_is_written(book, text, words):
    book.write("record.json", text)
    done = invoke(book, "unpack", "record.json", "out")
    assert (done.code, (book.root / "out").exists()) == (2, False)
    assert words in done.err


def test_nothing_is_written_among_a_persons_own_files(book):
    book.write("record.json", json.dumps(CASE))
    mine = book.write("out/broken.py", "mine")
    assert "out: is not empty" in invoke(book, "unpack", "record.json", "out").err
    assert mine.read_text() == "mine"
