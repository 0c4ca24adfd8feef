import json
import re
from xml.etree import ElementTree

import pytest

from faultbook.records.hashes import record_hash, text_hash
from tests.commands.invoking import actuals, invoke, pattern, records, report, statuses
from tests.helpers import BROKEN, FIXED, ROOT, SAMPLES, faultbook, json_case, needs_samples

PATTERNS = {
    "FA-58146": {"broken": "0000000", "attempt": "0001001", "fixed": "1111111"},
    "FA-68616": {"broken": "11101111", "attempt": "01100111", "fixed": "11111111"},
}


def test_one_bad_record_never_hides_the_others(book):
    book.add(json_case("verified"))
    book.add(json_case("drifted", verification={"fixed": {"passed": False}}))
    book.add(json_case("refuted", fixed=BROKEN))
    book.add(json_case("error", attempt="def solve(:"))
    book.add(json_case("withdrawn", fixed=BROKEN, withdrawn="It was no bug."))
    book.add(json_case("invalid", sha256="0", withdrawn="It was no bug."))
    book.write("records/torn.json", '{"id": ')
    names = ["verified", "drifted", "refuted", "error", "withdrawn", "invalid"]
    assert statuses(book) == {name: name for name in names} | {None: "invalid"}


def test_invalid_and_withdrawn_records_are_not_run(book):
    book.add(json_case("A", sha256="0"))
    book.add(json_case("B", withdrawn="It was no bug."))
    assert report(book)["summary"]["executed"] == 0


def test_a_crashed_program_has_no_observations_and_keeps_its_traceback(book):
    book.add(json_case(broken="1 / 0\n"))
    record = records(book)["AGE-1"]
    assert record["runs"]["broken"]["observations"] == []
    assert "ZeroDivisionError" in record["runs"]["broken"]["stderr"]
    assert record["problems"] == [
        "records/AGE-1.json: broken crashed: it exited with code 1: "
        "ZeroDivisionError: division by zero"
    ]


def test_repeating_finds_a_flaky_program(book):
    book.add(json_case(broken="def solve(age):\n    return hash('a')\n"))
    assert statuses(book) == {"AGE-1": "verified"}
    assert statuses(book, "check", "--repeat", 2) == {"AGE-1": "flaky"}


def test_records_that_share_an_id_are_both_invalid_and_name_each_other(book):
    book.add(json_case("age-2"), "other.json")
    book.add_folder("AGE-2")
    found = records(book)
    assert [record["status"] for record in found.values()] == ["invalid", "invalid"]
    assert found["AGE-2"]["problems"][0].endswith("other.json")


def test_duplicates_are_sought_only_among_the_named_paths(book):
    book.add(json_case(), "copy.json")
    assert statuses(book, "check", book.add(json_case())) == {"AGE-1": "verified"}


def test_a_record_is_named_by_its_id_its_alias_or_any_of_its_files(book):
    for name in "ABC":
        book.add(json_case(name, attempt=None, aliases=[f"old-{name}"]))
    book.add_folder("D")
    named = ["a", "OLD-B", "records/D/fixed.py", "records/D/case.yml"]
    assert sorted(r["id"] for r in report(book, "check", *named)["records"]) == ["A", "B", "D"]


def test_a_folder_that_cannot_be_read_is_found_by_its_name(book):
    book.add_folder(case="titel: x")
    done = invoke(book, "check", "AGE-2")
    assert "records/AGE-2/case.yml:1: unknown key `titel`; did you mean `title`?" in done.out


def test_an_alias_that_another_record_holds_gets_a_notice(book):
    book.add(json_case(aliases=["OLD"]))
    book.add(json_case("AGE-3", aliases=["old", "age-1", "OLDER"]))
    done = invoke(book, "check")
    assert (done.code, re.findall(r"`(.*)` is taken", done.err)) == (0, ["old", "age-1"])


def test_whole_programs_may_have_fields_of_their_own_named_as_a_folders_are(book):
    book.add(json_case(files=["a.py"], setup={"os": "linux"}))
    assert invoke(book, "check").code == 0


def test_a_private_record_is_checked(book):
    book.add(json_case(visibility="private", fixed=BROKEN))
    assert invoke(book, "check").code == 1


def test_a_withdrawn_record_fails_nothing(book):
    book.add(json_case(withdrawn="It was no bug.", fixed=BROKEN))
    assert invoke(book, "check").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "found no records in records"),
        (["NOPE-1"], "NOPE-1: there is no such file, and no record has that id"),
        (["docs"], "found no records in docs"),
        (["--format", "yaml"], "--format"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_wrong_use_exits_2_and_prints_no_result(book, arguments, cause):
    done = invoke(book, "check", *arguments)
    assert (done.code, done.out) == (2, "")
    assert cause in done.err


def test_a_failure_is_explained_with_its_captured_input(book):
    book.add(json_case(fixed=BROKEN))
    assert (
        "    fixed, check 2 (just of age):\n"
        "      input     solve(18)\n"
        "      expected  True\n"
        "      actual    False\n"
    ) in invoke(book, "check").out


def test_capturing_inputs_is_not_counted_as_executing(book):
    book.add(json_case(fixed=BROKEN))
    summary = report(book)["summary"]
    assert (summary["executed"], summary["cached"]) == (3, 0)


def test_junit_goes_to_standard_output_and_notices_do_not(book):
    book.add(json_case(fixed=BROKEN))
    book.write("records/notes.txt", "Notes")
    done = invoke(book, "check", "--format", "junit")
    assert (done.code, ElementTree.fromstring(done.out).get("failures")) == (1, "1")
    assert "notes.txt: skipped" in done.err


def test_github_annotates_the_case_file_of_a_folder(book, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(book.root / "summary.md"))
    book.add_folder(files={"fixed.py": BROKEN})
    done = invoke(book, "check", "--format", "github")
    assert done.out.startswith("::error file=records/AGE-2/case.yml,line=1,title=AGE-2 is refuted")
    assert "1 refuted" in (book.root / "summary.md").read_text("utf-8")


def test_a_path_needs_no_config_and_no_utf8_locale(book):
    (book.root / "mkdocs.yml").unlink()
    book.add(json_case(fixed=BROKEN, fixtures=[("dix-huit ans révolus", 18, True)]), "été 1.json")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = faultbook("check", "records", cwd=book.root, env=ascii_only)
    assert done.returncode == 1
    assert "records/été 1.json: fixed fails check 1 (dix-huit ans révolus)" in done.stdout


def test_a_submission_is_put_to_its_case_wherever_that_lies(book):
    book.add_folder()
    book.add({"kind": "submission", "id": "s", "case": "age-2", "source": BROKEN})
    record = records(book, "check", "records/s.json")["s"]
    assert (record["status"], pattern(record["runs"]["submission"])) == ("verified", "101")


def test_a_submission_shares_the_fate_of_its_case(book):
    book.add(json_case("gone", withdrawn="It was no bug."))
    book.add(json_case("torn", sha256="0"))
    for case in ("gone", "torn", "absent"):
        book.add({"kind": "submission", "id": f"to-{case}", "case": case, "source": FIXED})
    found = statuses(book, "check", "to-gone", "to-torn", "to-absent")
    assert found == {"to-gone": "withdrawn", "to-torn": "error", "to-absent": "invalid"}


def test_our_own_casebook_is_verified(book):
    found = statuses(book, "check", ROOT / "records", "--jobs", 2)
    assert len(found) >= 24
    assert {name: status for name, status in found.items() if status != "verified"} == {}


@needs_samples
@pytest.mark.parametrize("name", PATTERNS)
def test_a_sample_is_verified_and_prints_what_it_stored(book, name):
    record = records(book, "check", SAMPLES / f"{name}.json")[name]
    stored = json.loads((SAMPLES / f"{name}.json").read_bytes())["verification"]
    assert record["status"] == "verified"
    assert {role: pattern(run) for role, run in record["runs"].items()} == PATTERNS[name]
    assert all(run["stdout"] == stored[role]["stdout"] for role, run in record["runs"].items())


@needs_samples
def test_samples_saved_as_txt_are_read_and_other_text_gets_a_notice(book):
    for path in [*SAMPLES.glob("FA-*.json"), SAMPLES / "graded-submission-page.txt"]:
        book.write(f"records/{path.stem}.txt", path.read_bytes())
    done = invoke(book, "check")
    assert (done.code, "2 records: 2 verified" in done.out) == (0, True)
    assert "graded-submission-page.txt: skipped" in done.err


@needs_samples
def test_a_wrong_fix_is_refuted_whatever_its_hashes_and_stored_results_say(book):
    raw = json.loads((SAMPLES / "FA-58146.json").read_bytes())
    source = raw["implementations"]["attempt"]["source"]
    raw["implementations"]["fixed"] = {"source": source, "sha256": text_hash(source)}
    book.add(raw | {"sha256": record_hash(raw)})
    record = records(book)["FA-58146"]
    assert (record["status"], pattern(record["runs"]["fixed"])) == ("refuted", "0001001")


@needs_samples
def test_the_sample_submission_is_verified_though_it_fails(book):
    [record] = report(book, "check", SAMPLES / "holdout-data-faulty.json")["records"]
    run = record["runs"]["submission"]
    assert (record["status"], pattern(run), run["inputs_unchanged"]) == ("verified", "00", True)
    assert actuals(run) == [{"a": "121.00"}, {"a": "0.00", "b": "4.12"}]
