"""The parts of a site that are pure functions."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.building.stages import limits_exceeded
from faultbook.records.catalog import Heading
from faultbook.records.names import id_fault
from faultbook.site import sitemaps, urls
from faultbook.site.pages import prose
from faultbook.site.pages.highlight import highlight, mark
from faultbook.site.pages.lists import list_pages
from faultbook.site.pages.published import Published, in_id_order
from faultbook.site.shell import BODY, Shell
from faultbook.site.theme import Theme

SHELL = Shell.of(BODY, None)
THEME = Theme(
    "Site", "https://example.org/", "en", dict.fromkeys((1, 2, 3), SHELL), SHELL, None, ""
)


def cases(count):
    headings = (
        Heading(str(n), f"A-{n}", "case", True, "Title", "Money", f"f{n // 5}")
        for n in range(count)
    )
    return in_id_order([Published(heading, "verified", None) for heading in headings])


@given(st.lists(st.text("ab1 _#'\"\\.r\té")))
def test_highlighting_keeps_every_character(lines):
    assert ["".join(token.text for token in line) for line in highlight(lines)] == lines


def test_a_string_stays_one_across_lines():
    styles = [[token.style for token in line] for line in highlight(['x = """a', "if", '""" if'])]
    assert styles == [["", "string"], ["string"], ["string", "", "keyword"]]


def test_marks_cut_across_tokens():
    [line] = highlight(["return 10"])
    assert "".join(token.text for token in mark(line, ((3, 8),)) if token.changed) == "urn 1"


@given(st.text(min_size=1))
def test_any_name_has_a_slug_that_names_a_folder(name):
    slug = urls.slug(name)
    assert id_fault(slug) is None
    assert slug == slug.lower()


def test_slugs_are_readable_and_keep_names_apart():
    assert urls.slug("Dates & Times, café") == "dates-times-cafe"
    assert len({urls.slug(name) for name in ("C", "C++", "C#", "日付", "通貨")}) == 5


_MARKS = [
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "!",
    "`",
    "```",
    "\n",
    "\n\n",
    " ",
    '"',
    "\\",
    "&#106;",
    "{#x}",
]
_MARKS += [
    "javascript:",
    "script",
    "img src=x",
    "http://a.example",
    "[x]: ",
    "[x]",
    "# ",
    "|",
    "    ",
]


@given(st.lists(st.sampled_from(_MARKS), max_size=25).map("".join))
def test_markdown_gives_no_active_content(text):
    page = str(prose.markdown(text))
    assert not {"script", "img", "h1", "h2"} & set(re.findall(r"<(\w+)", page))
    for target in re.findall(r'<a [^>]*href="([^"]*)"', page):
        assert html.unescape(target).startswith(("http://", "#"))


def test_markdown_links_to_a_case():
    assert 'href="../../cases/a-1/#repair"' in prose.markdown("[x](case:A-1#repair)")


def test_markdown_that_would_take_long_is_shown_plain():
    assert prose.markdown("[" * 20_000) is None


def test_lists_are_paginated_in_the_order_of_their_numbers():
    pages = {page.url: page for page in list_pages(THEME, cases(250), [])}
    assert {"cases/", "cases/-/3/", "categories/", "categories/money/3/"} <= pages.keys()
    second = pages["cases/-/2/"].render().decode()
    assert re.findall(r'"fb-id">(.*?)<', second) == [f"A-{n}" for n in range(100, 200)]
    assert 'rel="next" href="../../../cases/-/3/"' in second


def test_sitemaps_are_split_and_added_to_the_users_robots_txt():
    pages = [(f"cases/a-{n}/", None) for n in range(sitemaps.MAX_URLS + 1)]
    files = sitemaps.sitemap_files(THEME, pages, b"User-agent: *\nDisallow: /x\n")
    assert [files[f"sitemap-cases-{n}.xml"].count(b"<url>") for n in (1, 2)] == [50_000, 1]
    assert files["robots.txt"].startswith(b"User-agent: *\nDisallow: /x\n")
    assert b"Sitemap: https://example.org/sitemap-cases-2.xml" in files["robots.txt"]


@pytest.mark.parametrize(
    ("size", "count", "seconds", "words"),
    [(2e9, 1, 1, "GitHub Pages accepts 1 GB"), (1, 60_000, 1, "54,000"), (1, 1, 1000, "--shard")],
)
def test_passing_a_hosts_limit_is_said(size, count, seconds, words):
    [notice] = limits_exceeded(size, count, seconds)
    assert words in notice
