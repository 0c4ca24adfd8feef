"""A reader comes from a tracker, on a phone, to learn whether their version has the bug."""

import pytest
from playwright.sync_api import expect

from tests.browser.serving import serving
from tests.tracing.story import build_story


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("story")
    with serving(root / "book/site", "/") as host:
        build_story(root)
        yield host.url


def test_the_first_screen_answers_and_each_release_leads_to_its_run(visit, axe):
    page = visit("cases/second/", width=360)
    for words in ("Affects 1.1 to 1.2, fixed in 1.3.", "5 March 2025", "still fixed"):
        expect(page.locator(".fb-glance").get_by_text(words)).to_be_in_viewport()
    page.get_by_role("link", name="1.2 : affected").click()
    expect(page.locator("tr:has(:target)")).to_contain_text("assert 2 == 4")
    expect(page.locator("tr:has(:target)")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.evaluate(axe)
    assert page.evaluate("axe.run('.fb-page')")["violations"] == []


def test_a_line_of_a_folded_diff_or_of_a_test_can_be_linked(visit):
    page = visit("cases/second/")
    page.locator("#test-1").get_by_role("link", name="Line 4").click()
    expect(page.locator(":target")).to_contain_text("assert total")
    anchor = page.locator("#rest del").nth(7).get_attribute("id")
    expect(visit(f"cases/second/#{anchor}").get_by_text("TIDY_7 = 1")).to_be_in_viewport()


def test_a_site_with_no_address_still_says_where_to_fetch_a_patch(visit, site):
    commands = visit("submissions/ada/").locator("#reproduce ~ pre")
    expect(commands).to_contain_text(f"curl -fsS -O '{site}submissions/ada/solution.patch'")
