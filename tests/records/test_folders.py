import json
import math

import pytest

from faultbook.base import values
from faultbook.records import limits
from faultbook.records.model import file_bytes
from tests.helpers import FIXED
from tests.records.reading import problem, read, record

HEAD = "title: T\ncontract: C\nroot_cause: R\nrepair: F\n"
CASE = HEAD + "checks:\n  - {input: 1, expected: 1}\n"


def test_the_id_is_the_folders_name_unless_one_is_given(book):
    assert record(book.add_folder("PAY-1", case=CASE)).id == "PAY-1"
    assert record(book.add_folder("my bug", case="id: 007\n" + CASE)).id == "007"


def test_a_folder_whose_name_is_no_id_is_asked_for_one(book):
    assert "needs an `id:`" in problem(book.add_folder("my bug", case=CASE)).message


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *(
            (text, text)
            for text in ["no", "on", "12:30", "2026-01-31", "2026-01-31T10:00:00Z", "="]
        ),
        ("1e-9", 1e-9),
        ("010", 10),
        ("0x10", 16),
        ("true", True),
        ("~", None),
        ("-.inf", -math.inf),
        ("{1: a, [1, 2]: b}", {1: "a", (1, 2): "b"}),
        ("!!set {a}", {"a"}),
        ("!!binary /w==", b"\xff"),
        ("{$type: set}", {"$type": "set"}),
    ],
)
def test_scalars_are_yaml_1_2(book, typed, value):
    folder = book.add_folder(case=f"{HEAD}checks:\n  - expected: 1\n    input: {typed}\n")
    assert repr(values.decode(record(folder).checks[0].input)) == repr(value)


def test_prose_and_names_stay_as_typed(book):
    text = CASE.replace("title: T", "title: 404").replace("{input", "{name: 1.10, input")
    case = record(book.add_folder(case=text))
    assert (case.title, case.checks[0].name) == ("404", "1.10")


def test_anchors_and_merges_share_parts_of_checks(book):
    text = HEAD + "checks:\n  - &a {input: 1, expected: 1}\n  - {<<: *a, input: 2}\n"
    checks = record(book.add_folder(case=text)).checks
    assert [(check.input, check.expected) for check in checks] == [(1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("more", "line", "cause"),
    [
        ("catgory: x", 7, "unknown key `catgory`; did you mean `category`?"),
        ("  - input: 2\n    expect: 2", 8, "unknown key `expect`; did you mean `expected`?"),
        ("title: Again", 7, "the key `title` is repeated (first on line 1)"),
        ("  - {input: 1, input: 2}", 7, "the key `input` is repeated"),
        ("  - {input: 2}", 7, "checks[1]: needs exactly one of `expected` and `raises`"),
        ("timeout: soon", 7, "timeout: expected `float"),
        ("abstract: `x` fails", 7, "put quotes around text"),
        ("\tabstract: x", 7, "indent with spaces"),
        ("abstract:\xa0x\nmethod: y", 8, "line 7 has a no-break space"),
        ("abstract: !!python/name:os.getcwd []", 7, "is not supported"),
        ("provenance: &a {a: *a}", 7, "nested more than 64"),
        pytest.param("provenance:\n  ? 0x" + "f" * 49_000 + "\n  : 1", 8, "digits", id="digits"),
    ],
)
def test_a_mistake_is_named_with_its_line(book, more, line, cause):
    found = problem(book.add_folder(case=CASE + more))
    assert cause in found.message
    assert (found.file, found.line) == ("case.yml", line)


@pytest.mark.parametrize("level", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_an_alias_bomb_is_refused(book, level):
    levels = "".join(f"  a{n}: &a{n} {level.format(f'*a{n - 1}')}\n" for n in range(1, 25))
    folder = book.add_folder(case=f"{CASE}provenance:\n  a0: &a0 {{x: 1}}\n{levels}")
    assert "with its aliases expanded" in problem(folder).message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"fixed.py": None}, "has no fixed.py"),
        ({"case.yml": None}, "but no case.yml"),
        ({"case.yml": ""}, "must hold keys"),
        ({"case.yaml": CASE}, "keep one"),
        ({"case.yml": "#" * (limits.CASE_FILE_SIZE + 1)}, "limit of 1 MiB"),
        ({"data.bin": b"x" * 5 * limits.MIB}, "limit of 4 MiB"),
        ({f"{n}.txt": "" for n in range(limits.HELPER_FILES + 1)}, "limit of 200 files"),
    ],
)
def test_a_bad_folder_says_what_is_wrong(book, files, cause):
    assert cause in problem(book.add_folder(files=files)).message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_folder_reads_the_same_however_it_was_saved(book, encoding):
    texts = {
        "case.yml": f"id: A\nabstract: |\n  Café\n  crème\n{CASE}",
        "fixed.py": f"# café\n{FIXED}",
        "helper.py": "# coding: utf-8\nNAME = 'é'\n",
    }
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
    clean = book.add_folder("clean", files=texts)
    assert record(book.add_folder("saved", files=saved), "cp1252") == record(clean)


def test_a_source_may_declare_its_encoding(book):
    source = "# coding: koi8-r\nNAME = 'да'\n"
    folder = book.add_folder(files={"fixed.py": source.encode("koi8-r")})
    assert record(folder).sources["fixed"] == source


def test_data_files_keep_their_bytes_and_clutter_stays_behind(book):
    data = {"a.csv": b"\xef\xbb\xbfa\r\n", "sub/b.bin": b"\xff\x00"}
    clutter = {".env": "secret", "fixed.py.bak": FIXED, "__pycache__/a.pyc": ""}
    files = record(book.add_folder(files=data | clutter)).files
    assert {name: file_bytes(content) for name, content in files.items()} == data


def test_the_json_form_is_the_same_record(book):
    text = f"{HEAD}setup: import math\nchecks:\n  - {{input: {{1: .nan}}, expected: null}}\n"
    [loaded] = read(book.add_folder(case=text, files={"b.bin": b"\xff"}))
    copy = record(book.write("copy.json", json.dumps(loaded.raw, allow_nan=False)))
    assert (copy, copy.prose_format) == (loaded.record, "markdown")
