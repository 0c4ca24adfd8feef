import json
import os

import jsonschema
import pytest
from ruamel.yaml import YAML

from tests.helpers import faultbook, json_case


def test_a_new_case_is_verified_in_the_configured_folder(book):
    book.configure(records="bugs")
    assert faultbook("new", "1e3", cwd=book.root / "docs").returncode == 0
    assert (book.root / "bugs" / "1e3" / "case.yml").is_file()
    [record] = book.report()["records"]
    assert (record["id"], record["status"]) == ("1e3", "verified")


def test_an_editor_finds_the_schema_of_a_case_made_without_any_site(tmp_path):
    faultbook("new", "PAY-1", cwd=tmp_path)
    case = tmp_path / "records" / "PAY-1" / "case.yml"
    comment, _, place = case.read_text().splitlines()[0].partition("=")
    assert comment == "# yaml-language-server: $schema"
    schema = json.loads((case.parent / place).read_text(encoding="utf-8"))
    jsonschema.validate(YAML(typ="safe").load(case), schema)


@pytest.mark.parametrize("name", ["../out", "two words", "con", "README", "case.yml"])
def test_a_bad_id_is_refused(book, name):
    done = book.run("new", name)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: the id '{name}' ")
    assert os.listdir(book.records) == []


@pytest.mark.parametrize(
    ("name", "holder"),
    [("age-1", "all.json"), ("OLD-1", "all.json"), ("age-2", "AGE-2"), ("Deep", "deep")],
)
def test_a_taken_id_is_refused(book, name, holder):
    book.add(json_case("AGE-1", aliases=["OLD-1"]), "all.json")
    book.write("records/deep/AGE-2/case.yml", "title: [")
    done = book.run("new", name)
    assert done.returncode == 2
    assert "is taken" in done.stderr
    assert done.stderr.endswith(f"{holder}\n")
    assert sorted(os.listdir(book.records)) == ["all.json", "deep"]
