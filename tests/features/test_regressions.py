"""Cases against their repository's checkout as it is now, from `capture` to the badge."""

import html
import json
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import faultbook
from faultbook.base.progress import Progress
from faultbook.checking.probes.probe import Probe
from faultbook.checking.session import session
from faultbook.integrations.config_file import load_options
from faultbook.records.entries import Entry
from faultbook.records.loading import load
from tests.commands.invoking import invoke, pattern, records, report
from tests.helpers import Casebook
from tests.repositories.making import Repo

TAX = "shop/tax.py"
CODE = """\
def sale(net):
    return net * 6 // 5


def refund(net):
    return {}


def fee(net):
    return {}
"""
FIXED = CODE.format("-sale(-net)", "2")
TESTS = """
    import pytest
    from shop import tax
    from shop.tax import (
        sale,
    )

    @pytest.fixture
    def fee():
        return tax.fee

    def test_fee(fee):
        assert fee(1) == 2

    def test_refund():
        assert tax.refund(-100) == -120
"""
RATE_TEST = """
    import subprocess

    def test_the_readme_has_the_rate():
        assert subprocess.run(["cat", "README.md"], capture_output=True).stdout == b"20%"
"""
PROBE = """
def probe(net):
    try:
        open({!r})
    except OSError:
        return net
"""
SITE_URL = "https://example.com/bugs/"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    files = {"shop/__init__.py": "", "shop/unused.py": "A = 1", "docs/guide.md": "Hello"}
    broken = repo.commit("Start", files | {TAX: CODE.format("net", "1"), "README.md": "15%"})
    fixed = repo.commit("Tax refunds", {TAX: FIXED, "tests/test_tax.py": TESTS})
    rate = repo.commit("State the rate", {"README.md": "20%", "tests/test_rate.py": RATE_TEST})
    book = Casebook(tmp_path_factory.mktemp("book"))
    url = "https://example.com/shop"
    book.configure({"site_url": SITE_URL}, repos={"shop": {"path": str(repo.root), "url": url}})
    assert invoke(book, "capture", fixed, "--id", "TAX").code == 0
    assert invoke(book, "capture", rate, "--id", "RATE").code == 0
    case = {
        "title": "Refunds",
        "repo": "shop",
        "versions": {"broken": broken, "attempt": "attempt.patch", "fixed": fixed},
        "setup": "from shop.tax import refund",
        "checks": [{"call": "refund(-100)", "expected": -120}],
    }
    book.write("records/CALL/case.yml", json.dumps(case))
    repo.write({TAX: CODE.format("net * 2", "1")})
    book.write("records/CALL/attempt.patch", repo.git("diff", broken, "--", TAX) + "\n")
    return SimpleNamespace(repo=repo, book=book, fixed=fixed, head=rate, case=case)


@pytest.fixture
def shop(history):
    history.repo.git("reset", "--hard", history.head)
    return history


def states(shop, *names):
    return {name: r.get("current") for name, r in records(shop.book, "check", *names).items()}


def text_of(shop, name):
    page = shop.book.page(f"cases/{name}").partition('<div class="fb-page">')[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def test_a_reverted_fix_is_regressed_everywhere(shop):
    shop.repo.git("revert", "--no-edit", shop.fixed)
    assert not (shop.repo.root / "tests/test_tax.py").exists()
    head = shop.repo.commit("Move it down", {TAX: "\n\n\n" + CODE.format("net", "1")})

    found = report(shop.book)
    assert (found["summary"]["regressed"], found["summary"]["verified"]) == (2, 1)
    tax = found["records"][-1]
    assert (tax["id"], tax["status"], tax["current"]) == ("TAX", "regressed", "regressed")
    current = tax["runs"]["current"]
    assert (pattern(current), current["commit"], current["uncommitted"]) == ("00", head, False)
    [result] = faultbook.check("TAX", config=shop.book.root / "mkdocs.yml")
    assert (result.status, result.current) == ("regressed", "regressed")
    assert result.runs["current"].commit == head

    done = invoke(shop.book, "check", "TAX")
    assert done.code == 1
    assert "regressed TAX  broken 0/2  fixed 2/2  current 0/2" in done.out
    junit = ElementTree.fromstring(invoke(shop.book, "check", "TAX", "--format", "junit").out)
    assert junit.find(".//failure").get("type") == "regressed"
    annotation = invoke(shop.book, "check", "TAX", "--format", "github").out
    assert annotation.startswith(f"::error file={TAX},line=9,endLine=9,title=TAX is regressed::")
    assert f"{SITE_URL}cases/tax/" in annotation

    strict = shop.book.run("build", "--strict")
    assert strict.returncode == 1
    assert f"TAX: regressed: records/TAX: the bug is back at {head[:7]}" in strict.stderr
    assert "the bug is back" in shop.book.build("--strict", "--allow-regressed").stderr
    assert "TAX: regressed" in (shop.book.site / "cases/tax/badge.svg").read_text()
    assert f"Current the bug is back 0 of 2 pass at {head[:7]}." in text_of(shop, "tax")
    assert f"Current still fixed at {head[:7]} 1 of 1 pass." in text_of(shop, "rate")
    assert '<td data-role="current" class="fb-fail">' in shop.book.page("cases/tax")
    assert re.search(
        r'og:description" content="Regressed: .* The bug is back', shop.book.page("cases/tax")
    )
    assert "1 verified, 2 regressed" in shop.book.page("cases")


def test_a_renamed_function_is_changed_and_fails_nothing(shop):
    shop.repo.write({TAX: FIXED.replace("def refund", "def repay")})
    found = records(shop.book)
    for name in ("TAX", "CALL"):
        assert (found[name]["status"], found[name]["current"]) == ("verified", "changed")
        assert found[name]["runs"]["current"]["uncommitted"]
    assert "has no attribute 'refund'" in found["TAX"]["notices"][0]
    assert "could not be loaded" in found["CALL"]["notices"][0]
    done = invoke(shop.book, "check", "TAX", "--format", "github")
    assert done.code == 0
    assert done.out.startswith("::notice file=records/TAX/case.yml,")
    assert "TAX: not watched" in shop.book.build("--strict").stderr
    card = f"not watched 1 of 2 pass at {shop.head[:7]}, with uncommitted changes."
    text = text_of(shop, "tax")
    assert card in text
    assert "the code has moved on, so check 2 cannot tell whether the bug is back" in text
    pill = '<span class="fb-status fb-not-watched">not watched</span>'
    assert all(pill in shop.book.page(url) for url in ("cases/tax", "cases"))
    assert "1 verified, 2 not watched" in shop.book.page("cases")
    badge = (shop.book.site / "cases/tax/badge.svg").read_text()
    assert ("TAX: not watched" in badge, "#1a7f37" in badge) == (True, False)
    said = invoke(shop.book, "check", "TAX").out
    assert ("`superseded:`" in said, "1 verified; 1 not watched" in said) == (True, True)
    junit = ElementTree.fromstring(invoke(shop.book, "check", "TAX", "--format", "junit").out)
    assert (junit.get("skipped"), junit.find(".//skipped").get("message")) == ("1", "not watched")


def test_a_test_that_cannot_be_set_up_hides_no_other(shop):
    shop.repo.write({TAX: CODE.format("net", "2").replace("def fee", "def charge")})
    [record] = records(shop.book, "check", "TAX").values()
    assert record["status"] == "regressed"
    assert "(tests/test_tax.py::test_refund) just as broken does" in record["problems"][0]


def test_an_import_that_the_test_does_not_need_hides_nothing(shop):
    shop.repo.write({TAX: FIXED.replace("sale", "gross")})
    assert states(shop, "TAX") == {"TAX": "fixed"}
    shop.repo.write({TAX: CODE.format("net", "2").replace("sale", "gross")})
    assert states(shop, "TAX") == {"TAX": "regressed"}


def test_a_failure_like_the_attempt_s_is_a_regression_and_a_new_one_is_not(shop):
    shop.repo.write({TAX: CODE.format("net * 2", "2")})
    assert states(shop, "CALL", "TAX") == {"CALL": "regressed", "TAX": "changed"}


def test_a_bug_can_come_back_with_the_fix_in_place(shop):
    shop.repo.write({TAX: FIXED.replace("net * 6 // 5", "net")})
    assert f"touched {TAX}:6. It is still there" in invoke(shop.book, "check", "TAX").out


def test_an_accident_is_no_verdict(shop):
    """The sandbox's refusal leads to the very value that broken gives."""
    probing = PROBE.format(__file__)
    shop.repo.write({TAX: CODE.format("probe(net)", "2") + probing})
    [record] = records(shop.book, "check", "TAX").values()
    if record["runs"]["current"]["isolation"] != "full":
        pytest.skip("nothing is refused without the sandbox")
    assert (record["status"], record["current"]) == ("verified", "changed")
    assert re.match("not watched at .*cannot be judged by check 2", record["notices"][0])
    assert "superseded" not in invoke(shop.book, "check", "TAX").out


def test_any_change_to_the_tree_runs_current_again_and_one_to_the_casebook_does_not(shop, tmp_path):
    repo = Repo(tmp_path / "shop")
    broken = repo.commit("Start", {"app.js": "a" * 50, "small.js": "a", "used.py": "F = 'app.js'"})
    fixed = repo.commit("Ship the small one", {"used.py": "F = 'small.js'"})
    book = Casebook(repo.root / "bugs")
    book.configure(repos={"shop": {"path": ".."}})
    check = {"call": "import os, used\nos.path.getsize(used.F) < 9", "expected": True}
    case = shop.case | {"versions": {"broken": broken, "fixed": fixed}, "checks": [check]}

    def after(files):
        repo.commit("Change", files)
        found = report(book)
        return found["summary"]["executed"], found["records"][0]["current"]

    def written(**keys):
        return {"bugs/records/SIZE/case.yml": json.dumps(case | {"setup": None} | keys)}

    assert after(written()) == (3, "fixed")
    assert after(written(title="Another title")) == (0, "fixed")
    assert after({"NEWS.md": "Hello"}) == (1, "fixed")
    assert after({"small.js": "a" * 50}) == (1, "regressed")  # the check never opens that file


def test_a_probe_asks_any_commit(shop):
    gone = shop.repo.commit("Rename", {TAX: FIXED.replace("def refund", "def repay")})
    options = load_options(shop.book.root / "mkdocs.yml")
    with session(options, Progress(print)) as opened:
        case = load(Entry(str(shop.book.records / "TAX"))).record
        runnable, checkout = opened.bench.runnable(case), opened.bench.checkout("shop")
        runner = opened.bench.runner_for(runnable.needs)
        probe = Probe(runner, runnable, runnable.run_versions(runner))
        commits = (shop.case["versions"]["broken"], shop.head, gone)
        found = [probe.ask(checkout.tree(commit), "that commit") for commit in commits]
        assert runner is opened.runner  # pytest is installed, so no second one is needed
    assert [each.bug for each in found] == ["present", "absent", "unknown"]
    assert found[0].findings[1].startswith("that commit fails check 1")


def test_current_is_left_alone_where_it_is_excused_or_is_no_business_of_the_command(shop, tmp_path):
    shop.repo.write({TAX: CODE.format("net", "1")})
    book = Casebook(tmp_path)
    versions = {role: {"commit": shop.case["versions"][role]} for role in ("broken", "fixed")}
    case = {key: value for key, value in shop.case.items() if key != "versions"}
    path = book.add(case | {"id": "CALL", "implementations": versions})
    book.add(case | {"id": "OLD", "implementations": versions, "superseded": "Refunds are net."})
    book.configure(repos={"shop": {"path": str(shop.repo.root)}})
    assert invoke(book, "seal").code == 0
    assert list(json.loads(path.read_text())["verification"]) == ["broken", "fixed"]
    assert list(records(book, "strength", "CALL")["CALL"]["runs"]) == ["broken", "fixed"]
    mine = SimpleNamespace(book=book)
    assert states(mine) == {"CALL": "regressed", "OLD": None}

    book.configure(repos={"shop": {"path": str(shop.repo.root), "watch": False}})
    assert states(mine) == {"CALL": None, "OLD": None}
    book.build("--strict")
    assert "no longer run on the current code. Refunds are net." in text_of(mine, "old")
    assert "Current" not in text_of(mine, "call")
