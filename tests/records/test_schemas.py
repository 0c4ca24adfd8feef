import json

import pytest
from jsonschema import Draft202012Validator

from faultbook.records.yaml_text import parse_yaml
from tests.helpers import CHECKS, ROOT, SAMPLES, STORY, json_case, needs_samples
from tests.records.reading import read
from tests.records.schemas import schemas

PUBLISHED = ROOT / "generator" / "faultbook" / "schemas"


def errors(name, data):
    schema = json.loads((PUBLISHED / f"{name}.schema.json").read_bytes())
    return [error.message for error in Draft202012Validator(schema).iter_errors(data)]


def test_the_published_schemas_are_made_from_the_types():
    published = {path.name: json.loads(path.read_bytes()) for path in PUBLISHED.glob("*.json")}
    assert published == schemas()


@pytest.mark.parametrize("folder", [ROOT / "records", pytest.param(SAMPLES, marks=needs_samples)])
def test_real_records_are_valid(folder):
    found = {r.record.id: errors(r.raw.get("kind", "case"), r.raw) for r in read(folder)}
    assert len(found) >= 3
    assert not any(found.values()), found


def test_our_case_files_are_valid():
    texts = [path.read_text("utf-8") for path in (ROOT / "records").rglob("case.yml")]
    assert texts
    assert [
        e for text in texts for e in errors("case-yml", parse_yaml(text, lambda _: False)[0])
    ] == []


def test_only_the_case_file_refuses_unknown_keys():
    assert errors("case-yml", STORY | {"checks": CHECKS, "catgory": "x"})
    assert not errors("case", json_case(catgory="x"))
