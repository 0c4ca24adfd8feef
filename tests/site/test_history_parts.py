"""The parts of a project's history, on more releases and years than could be run."""

from datetime import UTC, datetime

import feedparser
import pytest
from msgspec.structs import replace

from faultbook.records.catalog import Heading
from faultbook.site import urls
from faultbook.site.feed import atom_feed
from faultbook.site.pages.briefs import Brief, Sighting
from faultbook.site.pages.known_bugs import projects_of
from faultbook.site.pages.periods import fixes_over_time
from faultbook.site.pages.published import Published
from tests.site.test_parts import THEME

STATES = {"x": "affected", "o": "unaffected", "?": "unknown"}


def case(signs, fixed_in=(), status="verified", today="fixed"):
    """Each sign is a release, from 1. One in capitals is inferred."""
    sightings = []
    for number, sign in enumerate(signs, 1):
        state, mends = STATES[sign.lower()], number in fixed_in
        sightings.append(
            Sighting(str(number), "", True, state, sign.isupper(), mends, mends, False)
        )
    brief = Brief("shop", None, "", None, today, None, bool(signs), tuple(sightings))
    return Published(Heading("", signs, "case"), status, None, brief=brief)


def test_a_verdict_counts_what_is_inferred_and_unknown_apart():
    cases = [case("xxo", [3]), case("Xxo", [3]), case("xx?", [3]), case("oox"), case("?xx")]
    cases += [case("", status="error"), case("", status="withdrawn"), case("", status="refuted")]
    cases += [case("Ooo")]
    [project] = projects_of(cases)
    assert project.standings()[-1].verdict == (
        "has 3 known bugs (1 inferred). For 2 other captured bugs, no run could tell. "
        "That it lacks 1 other is inferred. "
        "An upgrade to 3 mends 2 of the 3 (1 inferred), and may mend 1 more. "
        "That has 2 other known bugs."
    )


@pytest.mark.parametrize(
    ("signs", "fixed_in", "tag", "words"),
    [
        ("xoxo", [2, 4], None, "Fixed in 2 and 4"),
        ("xoxo", [2, 4], "1", "Fixed in 2"),
        ("xoxo", [2, 4], "3", "Fixed in 4"),
        ("xoxx", [2], None, "Fixed in 2, but 3 has it"),
        ("xoxx", [2], "3", "No later release mends it"),
        ("xox?", [2], None, "Fixed in 2, but 3 has it"),
        ("oxo", [], "2", "Not in 3"),
        ("x?", [2], None, "Fixed in 2 (not confirmed)"),
        ("x?", [], None, "No release is known to have the fix"),
    ],
)
def test_the_release_that_mends_a_bug(signs, fixed_in, tag, words):
    assert case(signs, fixed_in).brief.mending(tag) == words


def test_a_bug_that_stays_back_is_no_news_and_one_that_returns_again_is():
    def entry_id(signs):
        back = case(signs, [2], "regressed", "regressed")
        brief = replace(back.brief, back_on="2025-01-01")
        back = back._replace(heading=Heading("", "A", "case"), brief=brief)
        return feedparser.parse(atom_feed(THEME, [back])).entries[0].id

    assert entry_id("xo") == entry_id("xoxx") != entry_id("xoxxo")


def test_a_case_in_doubt_has_no_green_pill():
    assert case("").brief.pills("flaky") == [("flaky", "flaky"), ("none", "still fixed")]


@pytest.mark.parametrize(
    ("months", "period", "ends"),
    [
        ([(2025, 3)], "month", ("Mar 2025", "Mar 2025")),
        ([(2024, 4), (2025, 3)], "month", ("Apr 2024", "Mar 2025")),
        ([(2024, 3), (2025, 3)], "quarter", ("Q1 2024", "Q1 2025")),
        ([(2014, 12), (2025, 1)], "year", ("2014", "2025")),
        ([(1970, 1), (2025, 1)], "5 years", ("1970 to 1974", "2025 to 2029")),
    ],
)
def test_fixes_are_counted_in_at_most_twelve_periods(months, period, ends):
    name, periods = fixes_over_time([datetime(*month, 1, tzinfo=UTC) for month in months])
    assert (name, (periods[0].name, periods[-1].name)) == (period, ends)
    assert (sum(each.fixes for each in periods), len(periods) <= 12) == (len(months), True)


def test_every_tag_has_a_folder_of_its_own():
    plain = {"v1.0": "v1.0", "1.0+ab": "1.0+ab", "shop@1.0": "shop@1.0", "shop/1.0": "shop~1.0"}
    assert [urls.known_bugs_url("a", tag) for tag in plain] == [
        f"known-bugs/a/{name}/" for name in plain.values()
    ]
    odd = {urls.known_bugs_url("..", tag) for tag in ("<i>", "index.html", "é", "1#2", "x" * 300)}
    assert [url.count("/~") for url in odd] == [2] * 5
