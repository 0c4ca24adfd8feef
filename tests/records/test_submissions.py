from faultbook.records.validation import to_record
from faultbook.records.withholding import sanitised
from tests.helpers import FIXED


def test_a_download_holds_only_the_fields_of_the_format():
    clean = {"kind": "submission", "id": "s", "task": "Admit.", "source": FIXED}
    check = {"input": None, "expected": 0, "passed": False}
    raw = clean | {
        "file": "C:\\Users\\ada\\mine.py",
        "provider": {"payload": "secret"},
        "checks": [check | {"trace": "secret"}],
        "provenance": {"reportSha256": "ab", "host": "secret", "note": {"a": "secret"}},
    }
    kept = {"file": "mine.py", "checks": [check], "provenance": {"reportSha256": "ab"}}
    assert sanitised(to_record(raw)) == clean | kept
