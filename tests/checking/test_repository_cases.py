"""Cases whose versions are a repository's commits and patches, from `check` to their pages."""

import html
import json
import os
import re
import subprocess
import sys
import sysconfig
from types import SimpleNamespace

import pytest

from tests.commands.invoking import pattern, records
from tests.helpers import Casebook
from tests.repositories.making import Repo

PADDING = "".join(f"def unrelated_{n}(a):\n    return a + {n}\n\n\n" for n in range(1250))
TAX = PADDING + "class Till:\n    def total(self, net):\n        return {}\n"
TESTS = """
    import pytest
    from shop.tax import Till

    def test_sale():
        assert Till().total(100) == 120

    @pytest.mark.parametrize("net", [-100, -5])
    def test_refund(net):
        assert {"gross": Till().total(net), "net": net} == {"gross": net * 6 // 5, "net": net}
"""
URL = "https://example.com/acme/shop"
REFUND = ["tests/test_tax.py::test_refund"]


def add(book, name, versions, **keys):
    case = {"title": "Refunds are not taxed", "repo": "shop", "versions": versions, "tests": REFUND}
    book.write(f"records/{name}/case.yml", json.dumps(case | keys))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    tax = "src/shop/tax.py"
    files = {"src/shop/__init__.py": "from shop._version import V", "tests/test_tax.py": ""}
    broken = repo.commit("Start", files | {tax: TAX.format("max(net, net * 6 // 5)")})
    attempt = repo.commit("Tax large refunds", {tax: TAX.format("net * 6 // 5 + (net == -5)")})
    repo.commit("Add a report", {"src/shop/report.py": "between_the_two = 1"})
    message = "Tax <b>every</b> refund\n\nIt was not.\n\nSigned-off-by: Test <test@example.com>"
    changes = {tax: TAX.format("net * 6 // 5"), "tests/test_tax.py": TESTS, "NEWS": "Refunds\n"}
    fixed = repo.commit(message, changes)
    book = Casebook(tmp_path_factory.mktemp("book"))
    options = {"path": str(repo.root), "url": URL, "watch": False}
    options["files"] = {"src/shop/_version.py": "V = '0'"}
    book.configure(repos={"shop": options})
    commits = {"broken": broken, "fixed": fixed}
    add(book, "commits", commits | {"attempt": attempt}, tests=["tests/test_tax.py"])
    add(book, "patch", {"broken": broken, "fixed": "fix.patch"})
    patch = repo.git("diff", broken, fixed) + "\n"
    book.write("records/patch/fix.patch", patch.replace("\n", "\r\n").encode("utf-16"))
    check = {"call": "Till().total(-5)", "expected": -6}
    add(book, "calls", commits, tests=None, checks=[check], setup="from shop.tax import Till")
    add(book, "unknown", commits, repo="shpo")
    add(book, "absent", commits | {"fixed": "1" * 40})
    add(book, "misfit", {"broken": fixed, "fixed": "fix.patch"})
    book.write("records/misfit/fix.patch", patch)
    book.build()
    return SimpleNamespace(repo=repo, book=book, found=records(book), **commits)


def text_of(shop, name):
    page = shop.book.page(f"cases/{name}").partition('class="fb-page"')[2]
    return html.unescape(re.sub(r"<[^>]+>", "", page))


def test_every_version_runs_under_the_tests_of_the_fix(shop):
    runs = shop.found["commits"]["runs"]
    assert shop.found["commits"]["status"] == "verified"
    assert [pattern(runs[role]) for role in ("broken", "attempt", "fixed")] == ["100", "110", "111"]


@pytest.mark.parametrize("name", ["patch", "calls"])
def test_a_patch_and_a_call_reach_the_code(shop, name):
    assert (shop.found[name]["status"], shop.found[name]["problems"]) == ("verified", [])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("unknown", "repo: `shpo` is not under `repos` in mkdocs.yml; did you mean `shop`?"),
        ("absent", "versions.fixed: the repository `shop` lacks the commit 111111111111"),
        ("misfit", "versions.fixed: the patch does not apply"),
    ],
)
def test_a_version_that_cannot_be_had_fails_its_case_alone(shop, name, words):
    assert shop.found[name]["status"] == "error"
    assert words in shop.found[name]["problems"][0]
    assert words.replace("`", "") in text_of(shop, name)  # the page shows names as code


def test_the_page_shows_each_commits_own_change(shop):
    page, text = shop.book.page("cases/commits"), text_of(shop, "commits")
    assert "in Till.total" in text
    assert "Tax <b>every</b> refund\n\nIt was not." in text
    assert f'href="{URL}/commit/{shop.fixed}"' in page
    assert f'href="{URL}/blob/{shop.fixed}/src/shop/tax.py"' in page
    for absent in ("between_the_two", "unrelated_7(", "test@example.com", "Root cause"):
        assert absent not in text
    assert len(page) < 50_000


def test_the_page_shows_the_test_and_both_sides(shop):
    text = text_of(shop, "commits")
    assert 'parametrize("net", [-100, -5])' in text
    assert "left{'gross': -100, 'net': -100}" in text
    assert "right{'gross': -120, 'net': -100}" in text
    assert "1 test that every version passes" in text


def test_the_download_states_its_environment_and_can_be_checked(shop):
    path = shop.book.site / "cases/patch/record.json"
    download = json.loads(path.read_text())
    assert download["implementations"]["broken"] == {"commit": shop.broken}
    assert f"pytest=={pytest.__version__}" in download["resolved_environment"]["packages"]
    assert f"Python {download['resolved_environment']['python']}" in text_of(shop, "patch")
    assert records(shop.book, "check", path)["patch"]["status"] == "verified"


@pytest.mark.parametrize(
    ("name", "endings"),
    [("commits", [b"2 failed, 1 passed", b"3 passed"]), ("patch", [b"2 failed", b"2 passed"])],
)
def test_the_pages_commands_reproduce_it_without_faultbook(shop, name, endings, tmp_path):
    commands = text_of(shop, name).partition("# The broken code")[2].partition("Download record")[0]
    clone = shop.repo.clone(tmp_path / "clone").root
    for patch in (shop.book.site / "cases" / name).glob("*.patch"):
        (clone / patch.name).write_bytes(patch.read_bytes())
    path = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["sh", "-c", f"#{commands}"], cwd=clone, env=path, capture_output=True)
    assert re.findall(rb"= (\d .*) in ", done.stdout) == endings, done.stderr


def test_strength_mutates_the_lines_that_the_fix_touched(shop):
    strength = records(shop.book, "strength", "calls")["calls"]["strength"]
    assert 5 <= strength["mutants"] <= 10
    assert {(s["path"], s["line"]) for s in strength["survivors"]} == {("src/shop/tax.py", 5003)}


def test_an_installed_copy_never_stands_in_for_the_tree(book, tmp_path):
    """The environment has these modules too, and with them every test would pass."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    installed = Repo(tmp_path / "env").root / sysconfig.get_path("purelib", "venv", {"base": "."})
    for path in ("shop/__init__.py", "added/__init__.py", "bare/__init__.py", "bare/tax.py"):
        (installed / path).parent.mkdir(exist_ok=True)
        (installed / path).write_text("RATE = 2")
    repo = Repo(tmp_path / "repo")
    broken = repo.commit("Start", {"lib/shop/__init__.py": "RATE = 1", "bare/tax.py": "RATE = 1"})
    mended = ("lib/shop/__init__.py", "added/__init__.py", "bare/tax.py")
    fixed = repo.commit("Fix", dict.fromkeys(mended, "RATE = 2"))
    repos = {"shop": {"path": str(repo.root), "watch": False}}
    book.configure(python=str(tmp_path / "env"), repos=repos)
    for module in ("shop", "added", "bare.tax"):
        checks = [{"call": f"from {module} import RATE\nRATE", "expected": 2}]
        setup = "import shop" if module == "shop" else None
        add(
            book, module, {"broken": broken, "fixed": fixed}, tests=None, checks=checks, setup=setup
        )
    found = records(book)
    assert [found[name]["status"] for name in ("added", "bare.tax")] == ["verified"] * 2
    assert found["shop"]["status"] == "error"
    assert "`import_from`" in found["shop"]["problems"][0]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            "versions: {broken: 1234e56, fixed: FULL}",
            "case.yml:3: versions.broken: `1234e56` is not",
        ),
        ("versions: {broken: FULL, fixed: fix.patch}", "the case has no file `fix.patch`"),
        ("versions: {broken: FULL, fixed: FULL, atempt: FULL}", "did you mean `attempt`?"),
        ("", "versions: this required field is missing"),
    ],
)
def test_a_slip_in_the_versions_is_named(book, case, words):
    text = f"title: A\nrepo: shop\n{case.replace('FULL', '1' * 40)}\ntests: tests/test_a.py\n"
    book.write("records/A/case.yml", text)
    [record] = records(book).values()
    assert (record["status"], words in record["problems"][0]) == ("invalid", True), record
