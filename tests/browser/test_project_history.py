"""A casebook from a repository reads as that project's history."""

import contextlib
import functools
import re

import feedparser
import pytest
from playwright.sync_api import expect

from tests.browser.serving import serving
from tests.browser.test_ranking import Searcher
from tests.helpers import under_both_generators
from tests.tracing.saga import URL, Saga

expect.set_options(timeout=20_000)

NEWEST_FIRST = ["LATE", "ROUND", "MAIL", "CART", "TAX"]


@pytest.fixture(scope="module")
def saga(tmp_path_factory):
    return Saga(tmp_path_factory.mktemp("saga"))


@pytest.fixture(scope="module")
def showcases(saga):
    @functools.cache
    def url_of(generator):
        host = hosts.enter_context(serving(saga.book.root / generator, "/book/"))
        saga.build(host.url, generator)
        return host.url

    with contextlib.ExitStack() as hosts:
        yield url_of


@pytest.fixture(scope="module")
def find(browser, showcases):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(showcases("mkdocs"))
        yield Searcher(page)


def listed(page):
    return page.locator("[data-fb-results] .fb-id")


def section(page, anchor):
    return page.locator(f"#{anchor} + ul > li")


def ids(page, anchor):
    return section(page, anchor).locator(".fb-id").all_text_contents()


def words(rows):
    return [" ".join(text.split()) for text in rows.all_inner_texts()]


def test_a_row_has_its_date_failure_release_state_and_area_with_or_without_a_filter(visit):
    page = visit("cases/")
    withdrawn, *rows = words(page.locator("[data-fb-static] li"))
    assert withdrawn == "GONE Mend gone 2 March 2025 withdrawn shop.gone"
    assert [row.split()[0] for row in rows] == NEWEST_FIRST
    assert rows[0] == (
        "LATE Mend late It is late. 1 March 2025 Not released yet still fixed shop.late"
    )
    assert rows[2].endswith("1 October 2024 Fixed in v2.0 not watched E-mail")
    assert rows[3] == (
        "CART Mend cart test_it: KeyError: 'weekend' 1 September 2024 Fixed in v2.0 "
        "the bug is back shop.cart"
    )
    assert "assert 1 == 2 5 March 2024 Fixed in v1.0.1 and v1.1rc1" in rows[4]
    page.goto(f"{page.url}?sort=newest")
    expect(listed(page)).to_have_count(6)
    assert words(page.locator("[data-fb-results] li")) == [withdrawn, *rows]


@under_both_generators
def test_the_filters_and_the_order_are_in_the_url(visit, site):
    page = visit("cases/?affects=1.2.0&category=shop.cart")
    expect(listed(page)).to_have_text(["ROUND", "CART"])
    expect(page.get_by_label("Affected release")).to_have_value("v1.2")
    page.get_by_label("Order").select_option("oldest")
    expect(listed(page)).to_have_text(["CART", "ROUND"])
    page.get_by_label("State today").select_option(label="the bug is back (1)")
    expect(listed(page)).to_have_text(["CART"])
    expect(page).to_have_url(
        f"{site}cases/?category=shop.cart&current=regressed&affects=v1.2&sort=oldest"
    )
    page.goto(f"{site}cases/?current=changed")
    expect(listed(page)).to_have_text(["MAIL"])
    page.goto(f"{site}cases/?q=mend+tax&sort=newest")
    expect(listed(page)).to_have_text(["GONE", "LATE", "ROUND", "CART", "TAX"])


def test_a_filter_by_release_tells_what_it_infers_and_what_it_does_not_know(visit, site):
    page = visit("cases/?affects=v1.2.4")
    inferred = page.locator("[data-fb-results] li", has_text="inferred for v1.2.4")
    expect(inferred).not_to_have_count(0)
    expect(page.locator("[data-fb-doubt]")).to_contain_text("That it lacks 1 more is inferred.")
    for name in inferred.locator(".fb-id").all_text_contents():
        page.goto(f"{site}cases/{name.lower()}/")
        expect(page.locator("tr:has([id='release-v1.2.4'])")).to_contain_text("affected, inferred")
    page.goto(f"{site}cases/?affects=9.9")
    expect(page.locator("[data-fb-doubt]")).to_contain_text("No release is named “9.9”")


@under_both_generators
def test_a_reader_types_their_version_and_learns_what_an_upgrade_mends(visit, site):
    page = visit("known-bugs/", width=360)
    page.get_by_label("Your version").fill("7")
    expect(page.locator("[data-fb-answer]")).to_contain_text("No release is named “7”")
    page.get_by_label("Your version").fill("shop==1.0.0")
    verdict = "v1.0 has 4 known bugs. An upgrade to shop/2.1 mends 3 of the 4"
    expect(page.locator("[data-fb-answer]")).to_contain_text(verdict)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}known-bugs/shop/v1.0/")
    expect(page.get_by_text("knows only the 5 bugs captured")).to_be_in_viewport()
    assert section(page, "bugs").locator(".fb-mending").all_text_contents() == [
        "No later release mends it",
        "Fixed in v2.0",
        "Fixed in v2.0",
        "Fixed in v1.0.1",
    ]


def test_a_release_lists_the_bugs_that_it_has_mended_and_brought_in(visit, site):
    page = visit()
    for tag, expected in {
        "v1.0.1": [["LATE", "MAIL", "CART"], ["TAX"], []],
        "v1.1": [["LATE", "MAIL", "CART"], ["TAX"], []],  # by its release candidate
        "v1.2": [["LATE", "ROUND", "MAIL", "CART"], [], ["ROUND"]],
        "v1.2.1": [["LATE", "ROUND", "MAIL", "CART"], [], []],
        "v2.0": [["LATE"], ["ROUND", "MAIL", "CART"], []],
        "shop/2.1": [["LATE"], [], []],
    }.items():
        page.goto(f"{site}known-bugs/shop/{tag}/")
        expect(page.locator("h1")).to_have_text(f"Known bugs in shop {tag}")
        assert [ids(page, anchor) for anchor in ("bugs", "mended", "brought-in")] == expected, tag


def test_a_release_is_copied_as_markdown_in_which_a_title_stays_text(visit, site):
    page = visit("known-bugs/shop/v2.0/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy as Markdown").press("Enter")
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines[0] == f"## [Known bugs in shop v2.0](<{site}known-bugs/shop/v2.0/>)"
    assert "knows only the 5 bugs captured" in lines[4]
    assert lines[lines.index("### Bugs that it mended") + 2 :][:2] == [
        f"- [Mend round](<{site}cases/round/>) (Fixed in v2.0)",
        rf"- [\<b\>\&\]\]\>\\x00\\ufffe \*x\* \[a\](b)](<{site}cases/mail/>) "
        "(Fixed in v2.0; not watched)",
    ]


def test_the_overview_shows_what_is_back_and_unwatched_and_charts_with_no_script(visit):
    page = visit("categories/", java_script_enabled=False)
    for anchor, name in (("back", "CART"), ("not-watched", "MAIL")):
        expect(page.locator(f"#{anchor} + p + ul .fb-id")).to_have_text([name])
    over_time, areas = page.locator(".fb-graph").first, page.locator(".fb-ranking")
    assert over_time.locator(".fb-figure").all_text_contents() == ["1", "0", "1", "1", "2"]
    assert "Q1 2024: 1, Q2 2024: 0" in over_time.get_attribute("aria-label")
    assert areas.locator("a, svg text").all_text_contents()[:2] == ["shop.cart", "2"]
    areas.get_by_role("link").first.press("Enter")
    expect(page.locator("[data-fb-static] .fb-id")).to_have_text(["ROUND", "CART"])


@under_both_generators
def test_the_feed_has_what_is_back_and_then_the_newest_fixes(saga, site, generator):
    feed = feedparser.parse(saga.book.root / generator / "cases/feed.xml")
    assert (feed.bozo, feed.version) == (False, "atom10")
    back, *fixes = feed.entries
    assert (back.title, back.link) == ("Back: Mend cart", f"{site}cases/cart/#current")
    assert [entry.link for entry in fixes] == [f"{site}cases/{n.lower()}/" for n in NEWEST_FIRST]
    assert (fixes[4].updated_parsed[:3], feed.feed.updated) == ((2024, 3, 5), back.updated)
    assert fixes[2].title.startswith("<b>&]]>\\x00")
    assert len({entry.id for entry in feed.entries}) == 6


def test_a_private_case_is_in_no_list_count_or_search(saga, find):
    files = [*saga.book.root.glob("mkdocs/known-bugs/**/*.html")]
    files += [*saga.book.root.glob("mkdocs/ca*/*.*"), *saga.book.root.glob("mkdocs/categories/*")]
    texts = [str(path) + (path.read_text() if path.is_file() else "") for path in files]
    assert len(texts) > 15
    assert not re.search("(?i)hush", " ".join(texts))
    assert find("hush.py") == []


def test_a_commit_finds_the_case_that_it_fixed_first(saga, find):
    fix = saga.fixes["MAIL"]  # which is also the broken version of ROUND
    spellings = [fix[:7], fix[:23].upper(), fix, f"{URL}/commit/{fix}", f"v1.2-3-g{fix[:9]}"]
    spellings.append(f"{URL}/pull/5/commits/{fix}")
    assert [find(query) for query in spellings] == [["MAIL", "ROUND"]] * 6
    assert find(saga.origin[:7]) == ["ROUND"]
    assert find(fix[:-1] + ("0" if fix[-1] != "0" else "1")) == []


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *((query, ["TAX"]) for query in ("#12", "12", "GH-12", "issue 12", "pay-77", "bug 4242")),
        (f"{URL}/issues/12#issuecomment-99", ["TAX"]),
        ("example.com/team/shop/pull/12/files", ["TAX"]),
        ("https://jira.example/browse/PAY-77?focus=1", ["TAX"]),
        ("https://bugs.example/show_bug.cgi?id=4242#c3", ["TAX"]),
        ("https://jira.example/browse/OPS-5", ["CART"]),
        ("https://example.com/another/project/issues/12", []),
        (f"{URL}/issues/120", []),
        ("https://book.example/cases/late/", ["LATE", "TAX"]),
        ("#3", []),
        ("tax.py", ["TAX"]),
        ("test_tax.py", ["TAX"]),
        ("C:\\venv\\Lib\\site-packages\\shop\\cart\\round.py:2", ["ROUND"]),
        ("nothing.py", []),
        ("CHANGES.rst", ["CART", "TAX"]),
    ],
)
def test_a_ticket_its_address_or_a_file_finds_its_cases(find, query, found):
    assert find(query) == found


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("1.2", ["shop v1.2", "my-lib rel_1_2"]),
        ("Python 3.12, shop 1.2.0.", ["shop v1.2"]),
        ("My_Lib>=1.2", ["my-lib rel_1_2"]),
        ("shop-2.0.0-preview1", ["shop v2.0rc1"]),
        *((typed, []) for typed in ("v1.2-3-gabcdef0", "2.0-SNAPSHOT", "1.0", "shop")),
    ],
)
def test_a_typed_version_names_its_own_release_or_none(find, typed, found):
    releases = [{"repo": "shop", "tag": t} for t in ("v2.0", "v2.0rc1", "v1.2.3", "v1.2", "v1")]
    releases.append({"repo": "my-lib", "tag": "rel_1_2"})
    named = find.call("versions.js", "releasesNamed", typed, releases)
    assert [f"{each['repo']} {each['tag']}" for each in named] == found


def test_the_404_page_knows_commits_and_releases(visit, saga, site):
    page = visit()
    for url in (f"cases/{saga.fixes['TAX'][:7]}/", f"cases/shop-{saga.fixes['TAX']}/"):
        page.goto(site + url)
        expect(page.locator("[data-fb-suggestion] .fb-id")).to_have_text(["TAX"])
    page.goto(f"{site}known-bugs/shop/1.2.0/")
    page.get_by_role("link", name="Look for this release").click()
    expect(page.locator("[data-fb-answer] a")).to_have_text("shop v1.2")


@pytest.mark.parametrize(("generator", "scheme"), [("mkdocs", "dark"), ("zensical", "light")])
def test_the_pages_fit_a_phone_and_pass_axe(visit, site, axe, scheme):
    page = visit(width=360, color_scheme=scheme)
    shown_last = {
        "cases/?affects=1.2.4": "[data-fb-doubt] a",
        "categories/": ".fb-ranking a",
        "known-bugs/?version=1.2": "[data-fb-answer] a",
        "known-bugs/shop/v1.0/": ".fb-pages a",
    }
    for url, selector in shown_last.items():
        page.goto(site + url)
        expect(page.locator(selector).first).to_be_visible()
        page.evaluate(axe)
        found = page.evaluate("axe.run('.fb-page', {resultTypes: ['violations']})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url
