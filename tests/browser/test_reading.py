"""A reader follows a link to a page."""

import re
from pathlib import Path
from unittest.mock import ANY

import pytest
from playwright.sync_api import expect

from tests.helpers import BROKEN, SAMPLES, needs_samples, program, under_both_generators
from tests.showcase import NUMBERS

expect.set_options(timeout=20_000)

PAGES = ["cases/age-1/", "cases/dir-5/", "cases/crash-1/", "cases/raise-1/", "cases/evil-1/"]
PAGES += ["cases/evil-2/", "submissions/try-1/", "submissions/evil-3/"]
PAGES += ["cases/wide-1/", "cases/", "categories/", "groups/"]
if SAMPLES.is_dir():
    PAGES += ["cases/fa-58146/", "submissions/holdout-data-faulty/"]

CLIPBOARD = ["clipboard-read", "clipboard-write"]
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


@under_both_generators
def test_the_manual_links_to_a_case(visit):
    page = visit("guide/")
    page.get_by_role("link", name="AGE-1").click()
    expect(page.locator("#repair")).to_be_in_viewport()


def test_a_finding_leads_to_its_line(visit):
    page = visit("submissions/try-1/")
    page.locator(".fb-claim").get_by_role("link", name="Line 2").click()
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


@pytest.mark.parametrize("is_opened", [False, True])
def test_a_folded_value_is_copied_whole(visit, is_opened):
    page = visit("cases/wide-1/", permissions=CLIPBOARD)
    value = page.locator("#check-1 dd").first
    assert "650" not in value.inner_text()
    if is_opened:
        value.locator("summary").click()
        assert value.inner_text() == f"solve({NUMBERS})"
    value.select_text()
    page.keyboard.press("ControlOrMeta+c")
    assert page.evaluate("navigator.clipboard.readText()").strip() == f"solve({NUMBERS})"


def test_summaries_and_banners_keep_the_spaces_and_backticks_of_values(visit):
    page = visit("cases/wide-2/")
    assert '"`a`   end", expected "`a` end"' in page.locator(".fb-banner").inner_text()
    summary = page.locator(".fb-differences").inner_text()
    assert summary == 'line: "`a`  end", expected "`a` end"'


def test_a_banner_shows_names_as_code(visit):
    banner = visit("cases/drift-1/").locator(".fb-banner")
    expect(banner.locator("code").first).to_have_text("actual")
    assert "`" not in banner.inner_text()


def test_hebrew_runs_from_the_right_and_the_items_around_it_from_the_left(visit):
    page = visit("cases/right-1/#fixed-L2")
    left_to_right = """(element) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), letters = [];
        for (let node; (node = walker.nextNode()); ) {
            for (const { 0: letter, index } of node.data.matchAll(/[א-ת]/g)) {
                const range = new Range();
                range.setStart(node, index), range.setEnd(node, index + 1);
                letters.push([range.getBoundingClientRect().left, letter]);
            }
        }
        return letters.sort((a, b) => a[0] - b[0]).map(([, letter]) => letter).join("");
    }"""
    for place in (".fb-example .fb-expected", "#fixed-L2"):
        assert page.locator(place).evaluate(left_to_right) == "דגבאוה", place
    assert page.locator("#fixed-L3").evaluate(left_to_right) == "חזלכ"
    assert page.locator(".fb-example .fb-expected").text_content() == '["אב גד", "הו"]'
    expect(page.locator(".fb-example .fb-actual")).to_contain_text("\\u202e")


def test_a_long_program_is_fetched_only_when_its_lines_are_wanted(visit):
    page = visit("cases/long-1/")
    assert len(page.content()) < 60_000
    page.locator(".fb-context summary").first.click()
    expect(page.locator(".fb-context").get_by_text("ROW_7 = 7")).to_be_visible()
    page = visit("cases/long-1/#fixed-L2500")
    expect(page.locator("#fixed-L2500")).to_have_text("ROW_2499 = 2499")
    expect(page.locator("#fixed-L2500")).to_be_in_viewport()
    page = visit("cases/long-1/", java_script_enabled=False)
    page.locator("#broken summary").click()
    page.get_by_role("link", name="Show the code").click()
    expect(page.locator("#broken-L8")).to_have_text("ROW_7 = 7")


def test_lines_that_two_programs_share_are_shown_and_linked_in_both(visit):
    page = visit("cases/wide-1/#fixed-L7")
    expect(page.locator("#fixed-L7.fb-target")).to_be_in_viewport()
    page.locator("#fixed .fb-listing").select_text()
    selected = page.evaluate("getSelection().toString()")
    assert selected.split("\n")[19:22] == ["ROW_19 = 19  # the same in every version", "", ANY]
    assert selected.startswith("ROW_0 = 0")


def test_without_javascript_shared_lines_lead_to_the_program_that_has_them(visit):
    page = visit("cases/wide-1/#fixed-L7", java_script_enabled=False)
    expect(page.locator("#fixed .fb-shared")).to_be_in_viewport()
    page.get_by_role("link", name="Lines 1 to 22: as in broken.py").click()
    expect(page.locator("#broken-L7")).to_be_visible()


def test_a_line_is_linked_by_keyboard_and_stands_out_from_a_flagged_one(visit):
    page = visit("submissions/try-1/")
    flagged = page.locator("#L2").evaluate("(line) => getComputedStyle(line).backgroundColor")
    page.get_by_role("button", name="Download solution.py").focus()
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("#L2$"))
    expect(page.locator("#L2")).not_to_have_css("background-color", flagged)


def test_a_checks_link_is_large_enough_for_a_finger(visit):
    box = visit("cases/age-1/", width=360).locator("#check-1 th a").bounding_box()
    assert min(box["width"], box["height"]) >= 24


@under_both_generators
def test_an_anchor_lands_below_the_header_and_its_sticky_tabs(visit):
    page = visit("cases/age-1/#repair")
    expect(page.locator(".md-header .md-tabs")).to_be_visible()
    expect(page.locator("#repair.fb-target")).to_be_in_viewport()
    assert (
        page.locator("#repair").bounding_box()["y"]
        >= (page.locator(".md-header").bounding_box()["height"])
    )


@needs_samples
@pytest.mark.parametrize("name", ["fa-58146", "fa-68616"])
def test_a_sample_prints_on_four_pages(visit, name):
    assert len(re.findall(rb"/Type /Page\b", visit(f"cases/{name}/").pdf(format="A4"))) <= 4


def test_a_program_is_copied_and_downloaded_exactly(visit):
    page = visit("cases/age-1/#broken", permissions=CLIPBOARD)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download broken.py").click()
    assert Path(download.value.path()).read_bytes() == program(BROKEN).encode()
    page.locator("#broken").get_by_role("button", name="Copy").click()
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()").splitlines() == program(BROKEN).splitlines()
    )


def test_a_case_is_copied_as_markdown(visit, site):
    page = visit("cases/age-1/", permissions=CLIPBOARD)
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(f"[AGE-1: Eighteen-year-olds are turned away]({site}cases/age-1/) ![")
    assert "- **Fixed**: 3 of 3 pass. Compare with `>=`." in copied


def test_prose_that_opens_with_a_heading_and_a_list_is_copied_as_one_line(visit):
    page = visit("cases/wide-1/", permissions=CLIPBOARD)
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.locator("[data-fb-announce]")).to_have_text("Copied")
    line = "- **Broken**: 0 of 1 pass. It writes `a  b`; not ``a`b``\n"
    assert line in page.evaluate("navigator.clipboard.readText()")


def test_the_site_can_be_read_without_javascript(visit):
    page = visit("categories/", java_script_enabled=False)
    page.get_by_role("link", name="Door policy").click()
    page.get_by_role("link", name="AGE-10").click()
    page.locator("#broken summary").click()
    expect(page.locator("#broken-L2")).to_be_visible()
    expect(page.get_by_role("button", name="Copy link")).to_be_hidden()


@pytest.mark.parametrize("url", ["cases/age-1/", "cases/", "categories/"])
@under_both_generators
def test_the_skip_link_leads_to_the_content(visit, url):
    page = visit(url)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/*#*")
    # Material leads to the heading, and Zensical to an anchor just before it.
    anchor = page.url.partition("#")[2]
    expect(page.locator(f"h1#{anchor}, #{anchor} + .fb-page")).to_have_count(1)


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
    targets = page.locator("article a[href]").evaluate_all(
        "(links) => links.map((a) => a.protocol)"
    )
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
@under_both_generators
def test_axe_finds_nothing_serious(visit, site, generator, axe, scheme, width):
    page = visit(color_scheme=scheme, width=width)
    # Our markup is the same under both, so one page of each kind shows the second's colours.
    kinds = ["cases/crash-1/", "cases/age-1/", "submissions/try-1/", "categories/"]
    pages = [url for url in PAGES if "evil" not in url] if generator == "mkdocs" else kinds
    for url in [*pages, "cases/?q=eighteen"]:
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
