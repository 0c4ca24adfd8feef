import hashlib
import json

from faultbook.records.hashes import hash_problems
from faultbook.records.validation import to_record
from tests.helpers import FIXED, json_case


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def hashed():
    record = json_case(title="Café", unknown=[1.5])
    for code in record["implementations"].values():
        code["sha256"] = sha256(code["source"])
    return record | {"sha256": sha256(json.dumps(record, sort_keys=True, ensure_ascii=False))}


def wrong_hashes(raw):
    return [problem.message.partition(":")[0] for problem in hash_problems(to_record(raw), raw)]


def test_both_hashes_follow_their_published_recipes():
    assert wrong_hashes(hashed()) == []


def test_an_edited_source_breaks_both_hashes():
    record = hashed()
    record["implementations"]["attempt"]["source"] += "\n"
    assert wrong_hashes(record) == ["implementations.attempt.sha256", "sha256"]


def test_the_records_hash_covers_unknown_fields():
    assert wrong_hashes(hashed() | {"unknown": [2.5]}) == ["sha256"]


def test_only_the_source_hash_of_a_submission_is_verified():
    hashes = {"sourceSha256": sha256(FIXED), "reportSha256": "anything"}
    raw = {"kind": "submission", "id": "s", "case": "A", "source": FIXED, "provenance": hashes}
    assert wrong_hashes(raw) == []
    assert wrong_hashes(raw | {"source": "pass"}) == ["provenance.sourceSha256"]
