"""The hunks of a fix that its checks need."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.features.tracing.case_files import with_keys
from faultbook.records.decoding import decode_text
from faultbook.records.yaml_text import parse_yaml
from faultbook.repositories.entries import Basis, tree_of, with_files
from faultbook.repositories.hunks import Hunks
from tests.commands.invoking import records
from tests.tracing.past import Past

GAP = "\n" + "# filler\n" * 8
BEFORE = [
    "import math",
    "NAME = 'a'",
    "def total(prices):\n    return sum(set(prices))",
    "LAST = 1\n",
]
AFTER = [
    "from math import fsum",
    "NAME = 'b'",
    "def total(prices):\n    return fsum(prices)",
    "LAST = 2\n",
]


@pytest.fixture
def past(tmp_path):
    past = Past(tmp_path)
    past.commit(GAP.join(BEFORE), **{"CHANGES.md": "# 1.0\n"})
    past.fixed = past.fix(
        GAP.join(AFTER), **{"CHANGES.md": "# 1.0\n- Count all\n", "extra.py": "A = 1\n"}
    )
    return past


def patch_to(past, parts, path="minimal.patch"):
    past.repo.git("switch", "--detach", f"{past.fixed}~")
    past.repo.write({"shop.py": GAP.join(parts)})
    past.book.write(f"records/A/{path}", past.repo.git("diff") + "\n")
    past.repo.git("restore", ".")


def test_the_patch_has_just_the_hunks_that_the_checks_need(past, tmp_path):
    helper = past.book.write("records/A/minimal.patch", "An author's own")
    assert past.traced()["hunks"] == {"all": 5, "needed": 2}
    assert helper.read_text() == "An author's own"
    assert "minimal_fix: minimal-2.patch\n" in past.case.read_text()
    past.repo.git("switch", "--detach", "HEAD~")
    past.repo.git("apply", helper.with_name("minimal-2.patch"))
    assert (past.repo.root / "shop.py").read_text() == GAP.join(
        [AFTER[0], BEFORE[1], AFTER[2], BEFORE[3]]
    )
    assert past.repo.git("status", "--short") == " M shop.py"


def test_the_claims_outlast_a_download_and_its_unpacking(past):
    history = past.traced()
    past.book.build()
    download = past.book.site / "cases/a/record.json"
    assert "files" not in json.loads(download.read_text())
    assert past.run("unpack", download, "again").code == 0
    for target in (download, "again"):
        assert records(past.book, "check", target)["A"]["history"] == history


@pytest.mark.parametrize(
    ("parts", "words", "is_mended"),
    [
        ([*BEFORE[:2], AFTER[2], BEFORE[3]], "a check fails with these hunks alone", True),
        ([*AFTER[:3], BEFORE[3]], "the checks pass without its hunk at `shop.py:10`", True),
        ([*BEFORE[:2], "total = sum", BEFORE[3]], "not made of the fix's own hunks", False),
    ],
)
def test_a_false_patch_refutes_its_case(past, parts, words, is_mended):
    patch_to(past, parts)
    past.claim(minimal_fix="minimal.patch")
    record, patch = past.checked(), past.case.with_name("minimal.patch").read_text()
    assert (record["status"], record["history"]["hunks"]) == ("refuted", None)
    assert words in record["problems"][0]
    assert (past.run("trace").code == 0) == is_mended
    assert (past.case.with_name("minimal.patch").read_text() != patch) == is_mended


def test_no_patch_is_written_where_all_the_code_is_needed(tmp_path):
    past = Past(tmp_path)
    past.commit(GAP.join(BEFORE[::2]))
    past.fix(GAP.join(AFTER[::2]), **{"CHANGES.md": "- Count all\n"})
    assert past.traced()["hunks"] == {"all": 2, "needed": 2}
    assert [path.name for path in past.case.parent.iterdir()] == ["case.yml"]


def test_a_patch_that_is_also_the_fix_is_not_overwritten(past):
    patch = past.repo.git("diff", "HEAD~", "HEAD") + "\n"
    file = past.book.write("records/A/minimal.patch", patch)
    past.case.write_text(past.case.read_text().replace(past.fixed, "minimal.patch"))
    past.claim(minimal_fix="minimal.patch")
    assert past.traced()["hunks"]["needed"] == 2
    assert file.read_text() == patch


def test_a_file_may_give_way_to_a_folder(tmp_path):
    past = Past(tmp_path)
    past.commit(BEFORE[2], data="1")
    past.fix("open('data/x')\ntotal = sum", **{"data": None, "data/x": "1", "spare.py": ""})
    assert past.traced()["hunks"] == {"all": 4, "needed": 3}


def test_a_json_record_keeps_its_own_origin(past):
    versions = {
        "broken": {"commit": past.repo.git("rev-parse", "HEAD~")},
        "fixed": {"commit": past.fixed},
    }
    record = {"id": "B", "title": "B", "repo": "shop", "implementations": versions}
    past.book.add(record | {"tests": ["tests"], "origin": {"team": 1}, "minimal_fix": "Use a list"})
    assert past.checked("B")["status"] == "verified"
    assert "`faultbook unpack`" in records(past.book, "trace", "B")["B"]["problems"][0]


LINES = st.lists(
    st.sampled_from([b"a\n", b"b\r\n", b"\xe9\n", b"\n", b"c" * 3 + b"\n"]), max_size=4
)


@given(st.lists(st.tuples(LINES, LINES, st.booleans()), min_size=1, max_size=4))
def test_any_choice_of_hunks_is_known_again_by_its_tree(changes):
    def tree(side):
        gaps = (b"".join(b"%d %d\n" % (n, line) for line in range(7)) for n in range(4))
        text = b"".join(
            gap + b"".join(each[side]) for gap, each in zip(gaps, changes, strict=False)
        )
        return with_files(tree_of({}, Basis()), {"a.py": text + b"end"})

    hunks = Hunks(tree(0), tree(1), ["a.py"] * (tree(0).digest != tree(1).digest))
    chosen = [hunk for hunk, change in zip(hunks.all, changes, strict=False) if change[2]]
    assert hunks.made_in(hunks.tree_with(chosen)) == chosen
    assert hunks.tree_with(hunks.all).digest == tree(1).digest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "# Why\ntitle: 'Café'   # so\nrepair: >-\n  Two\n  lines\n\n# The end",
        "title: Café\r\nrepair: |\r\n  Kept\r\n",
        "title: Café\nrepair: |\n  No last line feed",
        "---\n  title: Café\n...\n",
        '{"title": "Café"}',
        "title: Café\norigin:  # later\nrepair: A\n",
    ],
)
def test_a_key_is_added_and_all_else_stays(text, encoding):
    def data(content):
        return parse_yaml(decode_text(content, "cp1252"), lambda _: True)[0]

    edited = with_keys(text.encode(encoding), "cp1252", {"origin": "1" * 40})
    assert data(edited) == data(text.encode(encoding)) | {"origin": "1" * 40}
    characters = iter(edited.decode(encoding))
    assert all(character in characters for character in text)
    assert edited.count(b"\r") in (0, edited.count(b"\n"))
