import json
import subprocess
import sys

import pytest

from faultbook.records.decoding import decode_source, decode_text
from faultbook.records.problems import RecordError
from tests.commands.invoking import invoke, report
from tests.helpers import CHECKS, FIXED, STORY, json_case

UNICODE = ["utf-8", "utf-8-sig", *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be"))]
TEXTS = [
    "",
    "x = 1\n",
    "a: Привет 中文\n",
    "a: GrÃ¶ÃŸe â€™\n",
    "a: \x1b[0m\x07\x0c\n",
    "# coding: cp1252 é",
]


@pytest.mark.parametrize("encoding", UNICODE)
def test_unicode_is_read_whatever_it_looks_like(encoding):
    for text in TEXTS:
        assert decode_text(text.encode(encoding), "cp1251") == text


@pytest.mark.parametrize("data", ["a: b".encode("utf-16")[:-1], b"\xef\xbb\xbfit\x92s"])
def test_a_damaged_file_with_a_byte_order_mark_is_refused_and_not_garbled(data):
    with pytest.raises(RecordError, match="is not valid utf-"):
        decode_text(data, "cp1252")


def as_json(id, title):
    return json.dumps(json_case(id, title=title), ensure_ascii=False, indent=1)


def test_a_file_that_is_not_unicode_is_invalid_and_is_never_sealed(book):
    files = {
        "records/ru.json": as_json("RU", "Ошибка").encode("cp1251"),
        "records/stray.json": as_json("STRAY", "Größe it's").encode().replace(b"'s", b"\x92s"),
        "records/saved.txt": as_json("JP", "丸め誤差").encode("shift_jis"),
        "records/two.jsonl": f'{json.dumps(json_case("A"))}\n{{"id": "é"}}'.encode("cp1252"),
    }
    for name, data in files.items():
        book.write(name, data)
    book.add_folder(files={"fixed.py": f"{FIXED}# café".encode("cp1252")})
    problems = [p for record in report(book)["records"] for p in record["problems"]]
    assert [problem.partition(": ")[0].removeprefix("records/") for problem in problems] == [
        *("AGE-2/fixed.py:3", "ru.json:3", "saved.txt:3", "stray.json:3", "two.jsonl:2")
    ]
    assert all("the `encoding` option" in problem for problem in problems)
    assert invoke(book, "seal").code == 1
    assert {name: (book.root / name).read_bytes() for name in files} == files


def test_a_windows_1252_casebook_opens_whole_with_the_option(book):
    title = "Größe “café” €"
    story = json.dumps(STORY | {"checks": CHECKS, "title": title}, ensure_ascii=False)
    files = {"case.yml": story, "fixed.py": f"# {title}\n{FIXED}", "aid.py": f"# {title}"}
    book.add_folder(files={name: text.encode("cp1252") for name, text in files.items()})
    book.write("records/a.json", as_json("A", title).encode("cp1252"))
    book.write("records/b.jsonl", as_json("B", title).replace("\n", "").encode("cp1252"))
    book.write("records/c.json", as_json("C", title))
    book.write("mine.py", files["fixed.py"].encode("cp1252"))
    assert book.run("build", "--strict").returncode == 1
    book.configure(encoding="cp1252")
    book.build("--strict")
    assert all(f">{title}</h1>" in book.page(f"cases/{id}") for id in ("a", "b", "c", "age-2"))
    assert (invoke(book, "grade", "AGE-2", "mine.py").code, invoke(book, "seal").code) == (0, 0)
    assert all(title in (book.records / n).read_text("utf-8") for n in ("a.json", "b.jsonl"))

    book.configure(encoding="cp-none")
    assert "encoding: `cp-none` is not an encoding" in invoke(book, "check").err


def test_a_module_that_declares_its_encoding_runs_and_unpacks_as_it_reads(book):
    def module(word):
        return f"# -*- coding: koi8-r -*- да\nWORD = '{word}'\n".encode("koi8-r")

    test = "import solution\ndef test_it(): assert solution.WORD == 'да'"
    files = {"broken.py": module("нет"), "fixed.py": module("да"), "attempt.py": None}
    book.add_folder(checks=None, tests=["test_it.py"], files=files | {"test_it.py": test})
    assert invoke(book, "unpack", "records/AGE-2", "copy").code == 0
    assert [invoke(book, "check", path).code for path in ("records", "copy")] == [0, 0]


def test_importing_the_package_keeps_the_limit_on_digits():
    code = (
        "import sys; before = sys.get_int_max_str_digits()\n"
        "import faultbook.commands, faultbook.integrations.mkdocs.plugin\n"
        "assert sys.get_int_max_str_digits() == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_command_reads_long_integers_and_restores_the_limit(book, jobs):
    before = sys.get_int_max_str_digits()
    for id in "ABCD":
        text = json.dumps(json_case(id, provenance={"seed": "LONG"}))
        book.write(f"records/{id}.json", text.replace('"LONG"', "7" * 10_000))
    assert "4 verified" in invoke(book, "check", "--jobs", jobs).out
    assert sys.get_int_max_str_digits() == before


@pytest.mark.parametrize("codec", ["undefined", "idna", "rot13", "nonsense"])
def test_a_declaration_that_names_no_text_encoding_is_passed_over(codec):
    assert decode_source(f"# coding: {codec}\né".encode()).endswith("é")
