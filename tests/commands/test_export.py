import json

import pytest

from tests.commands.invoking import invoke, statuses
from tests.helpers import BROKEN, FIXED, SAMPLES, json_case, needs_samples


def exported(book, name="cases"):
    lines = (book.root / "out" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return {raw["id"]: raw for raw in map(json.loads, lines)}


def test_an_export_of_both_formats_passes_check(book):
    book.add(json_case(title="a\u2028b", ours=[1]))
    book.add_folder(files={"data.bin": b"\xff"})
    assert invoke(book, "export", "out").code == 0
    assert exported(book)["AGE-1"] == json_case(title="a\u2028b", ours=[1])
    assert statuses(book, "check", "out") == {"AGE-1": "verified", "AGE-2": "verified"}


def test_a_large_record_in_another_script_still_fits_the_limit(book):
    raw = json_case(withdrawn="It was no bug.", method="漢" * 1_500_000)
    book.write("records/a.json", json.dumps(raw, ensure_ascii=False))
    invoke(book, "export", "out")
    assert statuses(book, "check", "out") == {"AGE-1": "withdrawn"}


def test_only_public_cases_are_exported(book):
    book.add(json_case())
    for number, visibility in enumerate(["private", "Public", None, True]):
        book.add(json_case(f"SECRET-{number}", visibility=visibility))
    book.add({"kind": "submission", "id": "s", "case": "AGE-1", "source": FIXED})
    assert invoke(book, "export", "out").code == 0
    assert list(exported(book)) == ["AGE-1"]


def test_a_case_that_is_not_sound_is_left_out_and_named(book):
    book.add(json_case("A"))
    book.add(json_case("B", fixed=BROKEN))
    done = invoke(book, "export", "out")
    assert (done.code, list(exported(book))) == (1, ["A"])
    assert "Left out, refuted: records/B.json" in done.err


def test_a_split_puts_each_case_in_one_part_with_its_family(book):
    for n in range(40):
        book.add(json_case(f"C-{n}", family=f"f{n // 2}", withdrawn="It need not run."))
    invoke(book, "export", "out", "--split", "train=0.5,test=0.5")
    train, test = ([raw["family"] for raw in exported(book, p).values()] for p in ("train", "test"))
    assert 0 < len(test) == 40 - len(train) < 40
    assert set(train).isdisjoint(test)


@pytest.mark.parametrize("shares", ["a", "a=0.5", "a=2,b=-1", "a=nan", "../a=1", "a=0.5,A=0.5"])
def test_a_bad_split_is_refused_before_anything_is_written(book, shares):
    book.add(json_case())
    assert invoke(book, "export", "out", "--split", shares).code == 2
    assert not (book.root / "out").exists()


def test_an_export_into_the_records_is_refused(book):
    book.add(json_case())
    done = invoke(book, "export", "records/out")
    assert (done.code, "lies among the records" in done.err) == (2, True)


@needs_samples
def test_the_samples_keep_their_hashes(book):
    book.configure(records=str(SAMPLES))
    invoke(book, "export", "out")
    originals = {path.stem: json.loads(path.read_bytes()) for path in SAMPLES.glob("FA-*.json")}
    assert exported(book) == originals
