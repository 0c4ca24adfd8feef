"""What a page tells of a bug's history, and the commands that reproduce it."""

import html
import json
import os
import re
import subprocess
import sys

import pytest

from tests.browser.serving import serving
from tests.commands.invoking import records
from tests.helpers import FIXED
from tests.tracing.past import BUG, GOOD
from tests.tracing.story import TOKEN, URL, build_story


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    root = tmp_path_factory.mktemp("story")
    with serving(root / "book/site", "/") as host:
        yield build_story(root, {"site_url": host.url})


def text_of(book, url):
    return html.unescape(re.sub(r"<[^>]+>", "", book.page(url).partition('class="fb-page"')[2]))


def test_the_page_tells_the_story_in_order(story):
    text = text_of(story.book, "cases/second")
    story_so_far = [
        "Affects 1.1 to 1.2, fixed in 1.3.",
        "Fixed on 5 March 2025.",
        "Today: still fixed.",
        "def test_total():",
        "Traceback",
        "Equal prices <em>all</em> count. #12",
        "A set forgets repeats.",
        f"It was brought in by {story.origin[:7]}",
        "Count <b>nothing</b> as zero",
        "return sum(prices) or None",
        "The checks need 1 of the fix’s 2 hunks",  # noqa: RUF001
        "return sum(prices)\n",
        "The rest of the change",
        "TIDY_0 = 1",
    ]
    assert (
        sorted(
            story_so_far,
            key=lambda words: (text.rindex if "forgets" in words else text.index)(words),
        )
        == story_so_far
    )
    assert "beside the point" not in text
    assert f'href="{URL}/issues/12"' in story.book.page("cases/second")


def test_a_fix_and_the_bug_that_it_brought_in_link_to_each_other(story):
    assert 'fix of <a href="../../cases/first/">' in story.book.page("cases/second")
    assert 'bug: <a href="../../cases/second/">' in story.book.page("cases/first")
    assert "Root cause" not in text_of(story.book, "cases/first")


def test_no_secret_of_the_origin_is_shown(story):
    for secret in (TOKEN, "summer2019x"):
        assert secret not in story.book.page("cases/second")


@pytest.mark.parametrize(
    ("url", "endings"), [("cases/second", ["failed", "passed"]), ("submissions/ada", ["passed"])]
)
def test_the_commands_work_as_shown(story, url, endings, tmp_path):
    commands = (
        text_of(story.book, url).partition("pytest alone:")[2].partition("Download record")[0]
    )
    assert "export PYTHONHASHSEED=0 TZ=UTC" in commands
    assert f"pytest=={pytest.__version__}" in commands
    commands = re.sub(
        r"(?m)^(.venv/bin/pip install|python3\S+ -m venv|cd .*mktemp).*",
        "",
        commands.replace(URL, str(story.repo.root)),
    )
    assert re.findall(r"= 1 (\w+) in ", run(commands, tmp_path)) == endings


def run(commands, folder):
    path = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(
        ["sh", "-c", commands], cwd=folder, env=path, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_the_commands_fetch_and_set_up_what_git_and_pytest_cannot(past, tmp_path):
    past.commit(BUG)
    past.fix(GOOD)
    past.claim(
        tests=None,
        setup="from shop import total",
        checks=[{"call": "total([2, 2])", "expected": 4}],
    )
    test = "from solution import solve\ndef test_adult():\n    assert solve(18)\n"
    past.book.add_folder(
        "AGE", checks=None, tests=["test_age.py"], files={"test_age.py": test, "attempt.py": None}
    )
    past.book.add({"kind": "submission", "id": "ada", "case": "AGE", "source": FIXED})
    with serving(past.book.site, "/") as host:
        past.book.configure(
            {"site_url": host.url}, repos={"shop": {"path": str(past.repo.root), "url": URL}}
        )
        past.book.build("--strict")
        for url, name in (("cases/a", "A"), ("submissions/ada", "ada")):
            commands = (
                text_of(past.book, url).partition("Reproduce")[2].partition("Download record")[0]
            )
            commands = re.sub(
                r"(?m)^(pip install|Install Faultbook).*",
                "",
                commands.replace(URL, str(past.repo.root)),
            )
            (folder := tmp_path / name).mkdir()
            assert f"verified  {name} " in run(commands, folder)


@pytest.mark.parametrize("later", ["1.1", "1.2"])
def test_a_commit_within_the_fix_of_a_private_case_is_not_quoted(story, later):
    first = story.book.records / "FIRST/case.yml"
    public = first.read_text()
    fixed = story.repo.git("rev-parse", later)
    first.write_text(public.replace(story.origin, fixed) + "visibility: private\n")
    story.book.build("-d", "other")
    first.write_text(public)
    page = (story.book.root / "other/cases/second/index.html").read_text()
    assert "It was brought in by" in page
    for hidden in ("FIRST", "as zero", "or None"):
        assert hidden not in page


def test_a_new_case_is_titled_by_the_changelog_which_no_export_gives_away(story, tmp_path):
    record = records(story.book, "capture", "1.3", "--id", "NEW")["NEW"]
    written = (story.book.root / record["path"] / "case.yml").read_text()
    assert "title: Equal `prices` <em>all</em> count\n" in written
    assert f"{URL}/issues/12" in written
    story.run("export", tmp_path, "--format", "swebench")
    rows = map(json.loads, (tmp_path / "instances.jsonl").read_text().splitlines())
    statements = {row["instance_id"]: row["problem_statement"] for row in rows}
    assert ("Equal" in statements["SECOND"], "Equal" in statements["NEW"]) == (True, False)


def test_a_releases_page_stays_when_no_case_can_tell_and_follows_the_next_build(past):
    past.commit(BUG, "1.0")
    past.fix(GOOD, "1.1")
    past.claim(tests=["tests/test_shop.py::test_missing"])
    past.book.build()
    assert "For 1 captured bug, no run could tell." in past.book.page("known-bugs/shop/1.0")
    assert "Not confirmed: Equal" in (past.book.site / "cases/feed.xml").read_text()
    past.claim(tests=["tests/test_shop.py"])
    past.book.build()
    assert "An upgrade to 1.1 mends 1 of the 1." in past.book.page("known-bugs/shop/1.0")
