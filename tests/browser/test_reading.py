"""A reader follows a link to a page."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import BROKEN, SAMPLES, needs_samples, program

expect.set_options(timeout=20_000)

PAGES = ["cases/age-1/", "cases/dir-5/", "cases/crash-1/", "cases/raise-1/", "cases/evil-1/"]
PAGES += ["cases/evil-2/", "submissions/try-1/", "submissions/evil-3/"]
PAGES += ["cases/", "categories/", "groups/"]
if SAMPLES.is_dir():
    PAGES += ["cases/fa-58146/", "submissions/holdout-data-faulty/"]

OPEN_EVERY_FOLD = "document.querySelectorAll('details').forEach((fold) => fold.open = true)"


def test_an_anchor_opens_the_fold_that_hides_it(visit):
    page = visit("cases/age-1/#broken-L2")
    expect(page.locator("#broken-L2")).to_be_in_viewport()
    expect(page.locator("#fixed-L2")).to_be_hidden()
    page.get_by_role("link", name="fixed.py").click()
    expect(page.locator("#fixed-L2")).to_be_visible()


@pytest.mark.parametrize("link", ["cases/AGE-1/", "cases/old-77/", "Cases/OLD-77/"])
def test_an_alias_or_the_wrong_letter_case_lands_on_the_case_with_its_anchor(visit, site, link):
    page = visit("")
    page.evaluate("(url) => location.href = url", f"{site}{link}#check-2")
    expect(page).to_have_url(f"{site}cases/age-1/#check-2")
    expect(page.locator("#check-2")).to_be_in_viewport()


def test_the_manual_links_to_a_case(visit):
    page = visit("guide/")
    page.get_by_role("link", name="AGE-1").click()
    expect(page.locator("#repair")).to_be_in_viewport()


def test_a_finding_leads_to_its_line(visit):
    page = visit("submissions/try-1/")
    page.get_by_role("link", name="Line 2").click()
    expect(page.locator("#L2.fb-target")).to_contain_text("return age > 18")


def test_a_diff_gives_more_context_by_keyboard(visit):
    fold = visit("cases/age-1/").locator(".fb-context").first
    expect(fold.get_by_text("SystemExit")).to_be_hidden()
    fold.locator("summary").press("Enter")
    expect(fold.get_by_text("SystemExit")).to_be_visible()


@needs_samples
def test_a_long_line_and_the_equal_part_of_a_value_are_folded(visit):
    page = visit("cases/fa-58146/#broken-L27")
    assert page.locator("#broken-L27").bounding_box()["height"] < 100
    actual = page.locator("#check-1 .fb-actual").first
    expect(actual.locator("mark")).to_have_text("13488")
    assert "buckets" not in actual.inner_text()
    actual.locator("summary").click()
    assert "buckets" in actual.inner_text()


def test_a_program_is_copied_and_downloaded_exactly(visit):
    page = visit("cases/age-1/#broken", permissions=["clipboard-read", "clipboard-write"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download broken.py").click()
    assert Path(download.value.path()).read_bytes() == program(BROKEN).encode()
    page.locator("#broken").get_by_role("button", name="Copy").click()
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()").splitlines() == program(BROKEN).splitlines()
    )


def test_a_case_is_copied_as_markdown(visit, site):
    page = visit("cases/age-1/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(f"[AGE-1: Eighteen-year-olds are turned away]({site}cases/age-1/) ![")
    assert "- **Fixed**: 3 of 3 pass. Compare with `>=`." in copied


def test_the_site_can_be_read_without_javascript(visit):
    page = visit("categories/", java_script_enabled=False)
    page.get_by_role("link", name="Door policy").click()
    page.get_by_role("link", name="AGE-10").click()
    page.locator("#broken summary").click()
    expect(page.locator("#broken-L2")).to_be_visible()
    expect(page.get_by_role("button", name="Copy link")).to_be_hidden()


@pytest.mark.parametrize("url", ["cases/age-1/", "cases/", "categories/"])
def test_the_skip_link_leads_to_the_content(visit, url):
    page = visit(url)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_id(page.url.partition("#")[2])


def test_the_dark_palette_prints_as_the_light_one(visit):
    word = ".fb-added mark >> nth=0"
    light = (
        visit("cases/age-1/").locator(word).evaluate("(e) => getComputedStyle(e).backgroundColor")
    )
    page = visit("cases/age-1/", color_scheme="dark")
    expect(page.locator(word)).not_to_have_css("background-color", light)
    page.emulate_media(media="print")
    expect(page.locator(word)).to_have_css("background-color", light)


def test_printing_opens_the_programs(visit):
    page = visit("cases/age-1/")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#fixed-L2")).to_be_visible()
    expect(page.get_by_role("button", name="Copy link")).to_be_hidden()


@pytest.mark.parametrize("url", ["cases/evil-1/", "cases/evil-2/", "submissions/evil-3/"])
def test_a_records_text_stays_text(visit, url):
    page = visit(url)
    expect(page.locator("h1")).to_contain_text("<script>window.hacked=1</script>")
    expect(page.locator("h1")).to_contain_text("{{ 7*7 }} {% raw %}")
    assert page.title().count("<script>") == 1
    assert page.locator("article script, article img:not([src$='badge.svg'])").count() == 0
    targets = page.locator("article a").evaluate_all("(links) => links.map((a) => a.protocol)")
    assert set(targets) <= {"http:", "https:"}
    assert not set(page.content()) & set("\x00\x1b\u202e")


def test_no_page_scrolls_sideways_on_a_phone(visit, site):
    page = visit(width=360)
    # Material hides what overflows the page, so look for anything of ours that is cut off.
    cut_off = """[...document.querySelectorAll('.fb-page *:not(thead *)')]
        .filter((e) => e.getBoundingClientRect().right > 361)
        .map((e) => e.outerHTML.slice(0, 80))"""
    for url in PAGES:
        page.goto(site + url)
        page.evaluate(OPEN_EVERY_FOLD)
        assert page.evaluate(cut_off) == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_nothing_serious(visit, site, axe, scheme, width):
    page = visit(color_scheme=scheme, width=width)
    for url in [*(url for url in PAGES if "evil" not in url), "cases/?q=eighteen"]:
        page.goto(site + url)
        if "?" in url:
            expect(page.locator("[data-fb-results] li").first).to_be_visible()
        page.evaluate(OPEN_EVERY_FOLD)
        page.evaluate(axe)
        found = page.evaluate("axe.run('.fb-page', {resultTypes: ['violations']})")["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [
            (v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"]) for v in serious
        ] == [], url
