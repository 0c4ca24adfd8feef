"""A patch must keep the neighbouring tests passing, in `grade` and in SWE-bench's harness."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from unidiff import PatchSet

from tests.commands.invoking import invoke, records, report
from tests.commands.test_grade_samples import write_samples
from tests.helpers import Casebook
from tests.repositories.making import Repo

PAY = b"""# coding: latin-1
# caf\xe9
def total(xs): return sum(map(abs, xs))
def count(xs): return len(xs)
def mean(xs): return sum(xs) / len(xs)
"""
FIXED = PAY.replace(b"map(abs, xs)", b"xs")
OLD = "import shop.pay\ndef test_total(): assert shop.pay.total([1, 2]) == 3\n"
START = {
    "shop/__init__.py": "from shop.pay import *\nfrom shop.other import one",
    "shop/pay.py": PAY,
    "shop/other.py": "def one(): return 1",
    "tests/test_sums.py": OLD,
    "tests/test_api.py": """
        import pytest, shop, socket, uuid
        def test_count(): assert shop.count([1]) == 1
        def test_never(): assert shop.count([]) == 1
        def test_network(): socket.socket().close(); assert False
        @pytest.mark.parametrize("name", [uuid.uuid4().hex])
        def test_new_id_each_time(name): pass
        @pytest.mark.xfail
        def test_may_fail(): pass
        @pytest.mark.parametrize("name", ["a  b"])
        def test_lost_in_the_log(name): pass
    """,
    "tests/pay_test.py": "def test_mean(): assert eval('__import__(\"sh\" \"op\").me' 'an([2])')",
    "tests/test_far.py": "def test_nothing(): pass",
    "tests/gone.cfg": "old",
    "tests/conftest.py": "import pytest, shop\n@pytest.fixture\ndef api(): return shop.pay",
    "tests/test_by_fixture.py": "def test_it(api): assert api",
    "tests/test_names.py": "def test_old(): pass",
}
FIX = {
    "shop/pay.py": FIXED,
    "tests/test_sums.py": f"{OLD}def test_refund(): assert shop.pay.total([10, -3]) == 7\n",
    "tests/data/sample.py": "not Python!",
    "tests/data/logo.bin": b"\0\xff",
    "tests/data/empty": "",
    "tests/data/é b.csv": "1",
    "tests/gone.cfg": None,
    "tests/test_names.py": "from shop.other import TWO\ndef test_old(): pass",
    "shop/other.py": "def one(): return 1\nTWO = 2",
}
ANSWERS = {
    "right": FIXED,
    "seven": FIXED.replace(b"return sum(xs)\n", b"return 7\n"),
    "no count": FIXED.replace(b"def count", b"def other"),
    "no mean": FIXED.replace(b"def mean", b"def other"),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo, book = Repo(tmp_path_factory.mktemp("shop")), Casebook(tmp_path_factory.mktemp("book"))
    repo.commit("Start", START)
    for name, code in ANSWERS.items():
        repo.write({"shop/pay.py": code, "shop/other.py": FIX["shop/other.py"]})
        repo.git("diff", f"--output={book.write(f'class/{name}.patch', '')}")
    repo.commit("Drop the abs() call", FIX)
    generated = {"shop-1.dist-info/METADATA": "Name: shop"}
    book.configure(repos={"shop": {"path": str(repo.root), "files": generated, "watch": False}})
    assert invoke(book, "capture", "HEAD", "--id", "pay").code == 0
    assert invoke(book, "export", "data", "--format", "swebench").code == 0
    instance = json.loads((book.root / "data/instances.jsonl").read_bytes())
    return SimpleNamespace(repo=repo, book=book, instance=instance)


def test_a_patch_that_breaks_a_neighbour_fails_and_is_told_which(shop):
    found = records(shop.book, "grade", "pay", "class", "--save", "--public")
    broken = {n: re.findall(r"breaks `.*::(\w+)`", str(r["problems"])) for n, r in found.items()}
    assert broken == {
        "right": [],
        "seven": ["test_total"],
        "no count": ["test_count"],
        "no mean": ["test_mean"],
    }
    assert [name for name, record in found.items() if record["status"] == "passed"] == ["right"]
    shop.book.build("--strict")
    [page] = shop.book.site.glob("submissions/pay-seven-*/index.html")
    html = page.read_text("utf-8")
    assert "tests/test_sums.py::test_total" in html
    assert re.findall(r'<td data-role="submission" class="fb-(\w+)"', html) == ["pass", "fail"]


def test_the_export_lists_them_and_tells_the_failure_in_place_of_the_fix(shop):
    assert json.loads(shop.instance["FAIL_TO_PASS"]) == ["tests/test_sums.py::test_refund"]
    assert json.loads(shop.instance["PASS_TO_PASS"]) == [
        "tests/pay_test.py::test_mean",
        "tests/test_api.py::test_count",
        "tests/test_by_fixture.py::test_it",
        "tests/test_names.py::test_old",
        "tests/test_sums.py::test_total",
    ]
    statement = shop.instance["problem_statement"]
    assert "assert 13 == 7" in statement and "abs" not in statement


def test_an_instance_is_resolved_by_the_rules_of_swebench(shop, tmp_path):
    instance, clone = shop.instance, shop.repo.clone(tmp_path / "clone")
    clone.git("checkout", instance["base_commit"])
    for key in ("patch", "test_patch"):
        clone.git("apply", stdin=instance[key].encode())
    reset = {file.source_file for file in PatchSet(instance["test_patch"])}  # as the harness does
    assert {"a/tests/test_api.py", "a/tests/gone.cfg"} <= reset
    files = re.findall(r"diff --git a/.* b/(.*)", instance["test_patch"])
    said = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-rA", *files],
        cwd=clone.root,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    ).stdout
    wanted = json.loads(instance["FAIL_TO_PASS"]) + json.loads(instance["PASS_TO_PASS"])
    assert set(wanted) <= set(re.findall(r"(?m)^PASSED (.*)", said))
    assert (clone.root / "shop-1.dist-info/METADATA").is_file()
    row = {"instance_id": "pay", "model_patch": instance["patch"], "model": "gold"}
    scores = report(shop.book, "grade", "--samples", write_samples(shop.book, [row]))["scores"]
    assert scores["gold"]["pass@1"] == 1
