import gzip
import html
import re
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from tests.helpers import faultbook, needs_samples
from tests.showcase import SECRET, build_showcase, published

SITE_URL = "https://example.org/book/"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_showcase(tmp_path_factory.mktemp("showcase"), SITE_URL)


def text_of(book, url):
    body = book.page(url).partition("<article")[2].partition("</article>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def test_a_case_page_is_a_native_page(site):
    page = site.page("cases/age-1")
    assert "<title>AGE-1: Eighteen-year-olds are turned away - Casebook</title>" in page
    assert f'<link rel="canonical" href="{SITE_URL}cases/age-1/">' in page
    assert f'<meta property="og:url" content="{SITE_URL}cases/age-1/">' in page
    assert page.count("<h1") == 1
    assert re.search(r'href="#root-cause" class="md-nav__link">.*?Root cause', page, re.DOTALL)


def test_a_withdrawn_case_has_no_cards_and_no_checks(site):
    assert not re.search('fb-scoreboard|id="checks"', site.page("cases/gone-1"))


def test_a_submission_that_fails_a_check_is_nowhere_green(site):
    badge = (site.site / "submissions/try-1/badge.svg").read_text()
    assert ("try-1: 2 of 3 pass" in badge, "#1a7f37" in badge) == (True, False)
    assert "fb-verified" not in site.page("submissions/try-1")


def test_a_casebook_with_no_repository_tells_of_no_history(site):
    assert not re.search("known-bugs|feed.xml|affects", site.page("cases"))
    assert not [*site.site.glob("known-bugs"), *site.site.glob("cases/feed.xml")]


def test_the_anchors_of_the_contract_exist(site):
    for anchor in ("contract", "root-cause", "repair", "checks", "check-3", "broken-L2"):
        assert f'id="{anchor}"' in site.page("cases/age-1")
    for anchor in ("L2", "check-1"):
        assert f'id="{anchor}"' in site.page("submissions/try-1")


def test_a_page_leads_with_the_smallest_failure_and_its_captured_input(site):
    assert "inputsolve(18)expectedTrue actualFalse" in text_of(site, "cases/age-1")


def test_a_page_says_what_the_attempt_did_and_when_it_was_run(site):
    text = text_of(site, "cases/age-1")
    assert "It mends check 2. It newly breaks check 1," in text
    assert re.search(rf"Run on \d+ \w+ {datetime.now(UTC).year} with Python 3\.\d+", text)


def test_a_diff_marks_the_changed_words(site):
    assert "age <mark>&gt;=</mark>" in site.page("cases/age-1")


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("lie-1", "refuted", "fixed fails check 2 (just of age): False, expected True"),
        ("drift-1", "drifted", 'stored "as-stored", seen False'),
        ("gone-1", "withdrawn", "It was a duplicate."),
        ("hash-1", "invalid", "but the record hashes to"),
        ("crash-1", "error", 'File "fixed.py", line 2'),
    ],
)
def test_a_record_that_is_not_verified_has_a_banner_and_a_badge(site, name, status, words):
    assert f'class="fb-banner fb-{status}"' in site.page(f"cases/{name}")
    assert words in text_of(site, f"cases/{name}")
    badge = ElementTree.parse(site.site / "cases" / name / "badge.svg").getroot()
    assert badge.get("aria-label") == f"{name.upper()}: {status}"


def test_stored_results_are_never_shown_as_observed(site):
    assert "as-stored" not in site.page("cases/drift-1").partition('id="checks"')[2]


def test_a_traceback_has_no_path_of_the_machine(site):
    assert set(re.findall(r'File "([^"/\\]*)', text_of(site, "cases/crash-1"))) == {
        "fixed.py",
        "<python>",
    }


def test_an_exception_looks_different_from_a_wrong_value(site):
    text = text_of(site, "cases/raise-1")
    assert "! raised" in text
    assert "raises ZeroDivisionError" in text


def test_odd_values_are_shown_faithfully(site):
    text = text_of(site, "cases/odd-1")
    for shown in ("NaN", "Infinity", str(10**40 + 1), r'"a\u200bb"', "look equal as JSON"):
        assert shown in text


def test_a_case_links_to_its_neighbours_and_to_web_urls_only(site):
    links = re.findall(r'href="([^"]*)"', site.page("cases/age-1"))
    for url in ("categories/door-policy/", "groups/boundaries/", "cases/age-10/"):
        assert f"../../{url}" in links
    assert "https://tracker.example/7" in links
    assert not [link for link in links if "javascript:" in link]


def test_a_submission_stands_beside_its_case(site):
    assert "../../submissions/try-1/" in site.page("cases/dir-5")
    page = site.page("submissions/try-1")
    assert re.findall(r'<th scope="col">(\w+)', page)[1:] == [
        "submission",
        "broken",
        "attempt",
        "fixed",
    ]
    assert 'id="L2" class="fb-flagged"' in page
    assert "behaves exactly like the known broken code" in page


def test_a_submission_is_listed_with_its_score(site):
    assert "A first try 2 of 3 pass" in text_of(site, "submissions")
    assert "verified" not in text_of(site, "submissions")


def test_what_is_not_public_leaves_no_trace(site):
    for path in filter(lambda path: path.is_file(), site.site.rglob("*")):
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        assert SECRET.encode() not in data.lower() + bytes(path.relative_to(site.site)), path


def test_the_stand_in_pages_leave_no_trace(site):
    pages = (path for path in site.site.rglob("*") if path.suffix in (".html", ".xml"))
    assert not [path for path in pages if b"faultbook-shell" in path.read_bytes() + bytes(path)]


def test_every_download_of_a_verified_record_passes_check_on_its_own(site, tmp_path):
    for url in ("cases/age-1", "cases/dir-5", "cases/evil-1", "submissions/try-1"):
        done = faultbook("check", site.site / url / "record.json", cwd=tmp_path)
        assert done.returncode == 0, done.stdout


def test_a_submissions_download_holds_only_the_format(site):
    assert "raw" not in published(site, "submissions/try-1")


def test_cases_have_a_sitemap_of_their_own(site):
    assert f"Sitemap: {SITE_URL}sitemap-cases-1.xml" in (site.site / "robots.txt").read_text()
    locations = [e.text for e in ElementTree.parse(site.site / "sitemap-cases-1.xml").iter()]
    assert f"{SITE_URL}cases/age-1/" in locations
    assert "age-1" not in (site.site / "sitemap.xml").read_text()


@needs_samples
def test_a_samples_page_is_small_and_keeps_its_long_line(site):
    page = site.page("cases/fa-58146")
    source = published(site, "cases/fa-58146")["implementations"]["broken"]["source"]
    assert max(source.split("\n"), key=len) in html.unescape(page)
    assert len(page.encode()) < 50_000
    assert len(gzip.compress(page.encode(), 6)) < 15_000
    assert "It newly breaks checks 1 and 5" in text_of(site, "cases/fa-68616")


@needs_samples
def test_the_sample_submission_shows_its_review_and_its_actual_results(site):
    text = text_of(site, "submissions/holdout-data-faulty")
    record = published(site, "submissions/holdout-data-faulty")
    findings = [f["text"] for claim in record["review"]["claims"] for f in claim["findings"]]
    for words in (record["task"], record["review"]["limit"], *findings, '{"a": "121.00"}'):
        assert words in text
    assert text.count("left unchanged") == 2
    assert text.count("as recorded; not verifiable") == 2
