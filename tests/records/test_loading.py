"""No input makes a reader crash: each gives a record, or a problem."""

import gzip
import json
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from faultbook.harnesses.calls.harness import CallHarness
from faultbook.records.catalog import heading_of
from faultbook.records.entries import Entry
from faultbook.records.hashes import hash_problems
from faultbook.records.loading import Loaded, load
from tests.helpers import CHECKS, FIXED, STORY, json_case
from tests.records.reading import read
from tests.strategies import damaged, spoilt

SHARED = {
    "checks": [
        *CHECKS[:1],
        {"args": [1], "raises": "E", "tolerance": 1},
        {"call": "1", "expected": 1},
    ],
    "files": {"a.txt": "a", "b.bin": {"base64": "/w=="}},
    "timeout": 1,
    "setup": "pass",
    "visibility": "public",
    "provenance": {"sourceSha256": "0"},
}
CASE = json_case(
    aliases=["old"],
    variant=1,
    family="f",
    sha256="0",
    verification={"fixed": {"observations": [{"check": "a", "actual": 1}], "exit_code": 0}},
    **SHARED,
)
REVIEW = {"claims": [{"claim": "c", "verdict": "unclear", "findings": [{"text": "t", "line": 1}]}]}
SUBMISSION = {"kind": "submission", "id": "s", "task": "t", "source": FIXED, "review": REVIEW}
YAML = b"""title: T
contract: |
  C
root_cause: "R"
repair: F
checks:
  - &a {input: [1, {b: 2.5}], expected: 0x1}
  - {<<: *a, name: n}
"""
YAML_PIECES = (
    b"*a|&a |<<: |? |- |: |[|]|{|}|\n|\t|---\n|%YAML 1.1\n---\n|%YAML 1.9\n---\n"
    b"|!!int |!!set |!!float "
    b'|!!binary |!!bool |!x |!<%ff> |"\\ud800"|"\\UFFFFFFFF"|.nan|0o|0x_|._|~|\xff\xfe|\xc2\x85|>9'
).split(b"|")
JSON_PIECES = b'[|]|{|}|,|"|\n|\r|\0|\\ud800|NaN|1e999|\xff\xfe|\xef\xbb\xbf|\x1f\x8b|\x81'.split(
    b"|"
)


def assert_usable(loaded):
    if isinstance(loaded, Loaded):
        hash_problems(loaded.record, loaded.raw)
        if isinstance(checks := loaded.record.checks, list):
            assert len(CallHarness.of(loaded.record, checks).questions(None, {}, {})) == len(checks)
        assert heading_of(Entry("a", loaded.text)).id == loaded.record.id
    else:
        assert loaded.problem.message


def read_files(files):
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "A")
        folder.mkdir()
        for name, data in files.items():
            (folder / name).write_bytes(data)
        for loaded in read(folder):
            assert_usable(loaded)


@settings(max_examples=400)
@given(spoilt(CASE) | spoilt(SUBMISSION | SHARED))
def test_any_value_in_any_field(raw):
    assert_usable(load(Entry("a", json.dumps(raw))))


@settings(max_examples=200)
@given(
    st.sampled_from(["a.json", "a.jsonl", "a.txt"]),
    damaged(json.dumps([STORY, STORY], indent=1).encode(), JSON_PIECES)
    | damaged(json.dumps(STORY).encode("utf-16"), JSON_PIECES)
    | damaged(gzip.compress(json.dumps(STORY).encode(), mtime=0), JSON_PIECES),
)
def test_any_damage_to_a_json_file(name, data):
    read_files({name: data})


@settings(max_examples=400)
@given(damaged(YAML, YAML_PIECES))
def test_any_damage_to_a_case_file(data):
    read_files({"case.yml": data, "broken.py": b"", "fixed.py": b""})


@given(damaged(b"# coding: latin-1\nx = 1\n", [b"hex ", b"utf-16 ", b"unicode_escape \\ud800 "]))
def test_any_damage_to_a_source(data):
    read_files({"case.yml": YAML, "broken.py": b"", "fixed.py": data, "helper.py": data})
