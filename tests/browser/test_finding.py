"""A reader searches."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.serving import serving
from tests.helpers import STORY, json_case

expect.set_options(timeout=20_000)


def search(page, query):
    """Types into the header's box, and gives its results."""
    page.locator("[data-fb-search] input").fill(query)
    return page.locator("[data-fb-search] li")


def said(page, where="[data-fb-search]"):
    return page.locator(f"{where} [role=status]")


def test_a_word_of_a_contract_leads_to_the_case_and_its_table(visit):
    page = visit()
    search(page, "loop").get_by_role("link", name="DIR-5").click()
    expect(page.locator("#check-2 td[data-role]")).to_have_text(
        ["✕ fail", "✓ pass", "✓ pass", "✕ fail"]
    )
    expect(page.locator("#check-2 .fb-expected")).to_have_text("True")
    expect(page.locator("#check-2 .fb-actual")).to_contain_text("False")


@pytest.mark.parametrize(
    "query", ["runs", "retry", "maxRetryCount", "back_off", "retry_count", "c++ loop"]
)
def test_words_match_by_stem_and_identifiers_by_their_parts(visit, query):
    expect(search(visit(), query).filter(has_text="DIR-5")).to_have_count(1)


def test_the_manual_and_submissions_are_found_too(visit, site):
    page = visit("cases/age-1/")
    expect(search(page, "first try").first).to_contain_text("try-1")
    search(page, "marmalade").get_by_role("link", name="Guide").click()
    expect(page).to_have_url(f"{site}guide/")


def test_an_id_however_typed_comes_first(visit):
    page = visit()
    typed = {
        "AGE-1": "AGE-1",
        "age 10": "AGE-10",
        "#age01": "AGE-1",
        "10": "AGE-10",
        "old77": "AGE-1",
        "[AGE-10]: words from a tracker": "AGE-10",
    }
    for query, name in typed.items():
        expect(search(page, query).locator(".fb-id").first).to_have_text(name)


def test_an_absent_id_finds_nothing_and_says_so(visit):
    page = visit()
    search(page, "AGE-999")
    expect(said(page)).to_have_text("No case has the id “AGE-999”.")


@pytest.mark.parametrize("query", ["isotope", "loophole", "doorway"])
def test_a_word_is_not_matched_by_another_that_it_starts_with(visit, query):
    page = visit()
    results = search(page, query)
    expect(said(page)).to_have_text("No results found.")
    expect(results).to_have_count(0)


def test_each_match_leads_to_the_right_case_and_counts_once(visit, book):
    old = {"withdrawn": "Old.", "family": "retries"}
    book.add(json_case("RETRY-58146", title="An overflow", **old))
    book.add(json_case("RETRY-58147", title="Retry 429 responses are dropped", **old))
    book.add(json_case("OTHER-777", withdrawn="Old."))
    book.build()
    with serving(book.site) as host:
        page = visit(f"{host.url}cases/?q=retry+429")
        expect(page.locator("[data-fb-results] li > a")).to_have_text(
            ["RETRY-58147 Retry 429 responses are dropped"]
        )
        page.get_by_label("Search the cases").fill("777")
        expect(said(page, "[data-fb-results]")).to_have_text("1 case")
        search(page, "777")
        expect(said(page)).to_have_text("1 result")


def test_a_family_is_shown_once_with_its_variants(visit):
    family = search(visit("cases/?category=Door+policy"), "door policy").filter(has_text="AGE-1")
    expect(family).to_have_count(1)
    expect(family.locator(".fb-variants")).to_have_text("Variants: AGE-10")


def test_a_family_is_led_by_the_variant_whose_own_words_match(visit, book):
    shared = {"withdrawn": "Old.", "family": "fees", "contract": "Mind `lateCharge` and zebras."}
    for number, ending in enumerate(["on Mondays", "in 100% of leap years", "on Mondays"], 1):
        book.add(json_case(f"FEE-{number}", title=f"A fee is lost {ending}", **shared))
    book.build()
    first, second = "FEE-1 A fee is lost on Mondays", "FEE-2 A fee is lost in 100% of leap years"
    with serving(book.site) as host:
        for query, lead in {"leap": second, "zebra": first, "charge": first, "fee": first}.items():
            page = visit(f"{host.url}cases/?q={query}")
            expect(page.locator("[data-fb-results] li > a")).to_have_text([lead])


def test_search_works_by_keyboard_alone(visit, site):
    page = visit()
    page.keyboard.press("/")
    page.keyboard.type("dir 5")
    expect(page.locator("[data-fb-search] li")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}cases/dir-5/")


def test_search_opens_on_a_phone(visit):
    page = visit(width=360)
    page.locator(".md-header__button[for=__search]").click()
    expect(page.locator("[data-fb-search] input")).to_be_focused()
    page.keyboard.type("age-10")
    expect(page.locator("[data-fb-search] li")).to_be_in_viewport()


def test_the_list_filters_counts_and_keeps_its_state_in_the_url(visit):
    page = visit()
    page.locator(".md-nav--primary").get_by_role("link", name="Cases").click()  # instantly
    page.get_by_label("Search the cases").fill("eighteen")
    page.get_by_label("Category").select_option("Door policy")
    expect(said(page, "[data-fb-results]")).to_have_text("3 cases")
    expect(page.locator("option[value=verified]")).to_have_text("verified (2)")
    page.get_by_label("Status").select_option("refuted")
    expect(page).to_have_url(
        re.compile(r"cases/\?q=eighteen&category=Door\+policy&status=refuted$")
    )
    page.reload()
    expect(page.locator("[data-fb-results] .fb-id")).to_have_text(["LIE-1"])
    expect(page.locator("[data-fb-static]")).to_be_hidden()


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("status=withdrawn", "1 case"),
        ("category=door+policy", "3 cases"),
        ("category=C%2B%2B", "1 case"),
        ("category=Nothing", "No cases found."),
        ("q=marmalade", "No cases found."),
        ("q=age+1", "1 case"),
    ],
)
def test_a_link_to_the_list_applies_its_filters(visit, query, verdict):
    expect(said(visit(f"cases/?{query}"), "[data-fb-results]")).to_have_text(verdict)


def test_a_records_text_stays_text_in_results(visit):
    page = visit("cases/?q=malice")
    for results in (page.locator("[data-fb-results] li"), search(page, "malice")):
        expect(results.first).to_contain_text("<script>window.hacked=1</script>")
        assert results.locator("img, script").count() == 0


def test_bundles_are_searched_as_one(visit, book):
    # Withdrawn cases are not run, so hundreds are cheap.
    for number in range(320):
        words = "A remarkable case." if number == 7 else f"Not re, but {STORY['contract']}"
        book.add(json_case(f"N-{number}", contract=words, withdrawn="Old."))
    book.build()
    assert len(list(book.site.glob("search-index/*/filter"))) == 2
    with serving(book.site) as host:
        page = visit(f"{host.url}cases/?q=admit")
        expect(said(page, "[data-fb-results]")).to_have_text("319 cases")
        page.get_by_role("button", name="Show more").click()
        expect(page.locator("[data-fb-results] li")).to_have_count(20)
        page.get_by_label("Search the cases").fill("remarkable")
        expect(page.locator("[data-fb-results] .fb-id")).to_have_text(["N-7"])
