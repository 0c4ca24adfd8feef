import pytest

from faultbook.repositories.announcements import Announcement, announcements_of, title_among
from faultbook.repositories.entries import Basis, tree_of, with_files

URL = "https://example.com/shop"


def added(before, after):
    trees = (
        with_files(tree_of({}, Basis()), {p: t.encode() for p, t in f.items()})
        for f in (before, after)
    )
    return announcements_of(*trees)


@pytest.mark.parametrize(
    ("text", "title", "issues"),
    [
        ("Fix ``total`` for refunds. :issue:`12, 13`", "Fix `total` for refunds", [12, 13]),
        ("Keep {meth}`~shop.Till.total` exact. {pr}`7`", "Keep `total` exact", [7]),
        ("Tax refunds too (issue12, thanks to all). It was so.", "Tax refunds too", [12]),
        ("Round halves up, e.g. 2.5 (#4). Thanks :user:`ada`.", "Round halves up, e.g. 2.5", [4]),
        (f"Complete the fix from [#9]({URL}/issues/9).", "Complete the fix from #9", [9]),
        ("Fixed. GH-3", None, [3]),
        (
            "Allow colours such as &#123; and other/repo#5 again",
            "Allow colours such as &#123; and other/repo#5 again",
            [],
        ),
    ],
)
def test_an_entry_gives_a_title_and_its_issues(text, title, issues):
    entry = Announcement("CHANGES.rst", text)
    assert entry.title == title
    assert entry.issues(URL) == [f"{URL}/issues/{number}" for number in issues]


def test_an_entry_is_quoted_whole_and_only_if_it_is_new():
    old = "Version 2\n---------\n\nUnreleased\n\n- An old entry that\n  was wrapped.\n"
    new = "Version 2\n---------\n\nReleased 2025-01-01\n\n- An old entry that was wrapped.\n"
    new += "- Refunds are\n  taxed, says ada@example.com.\n"
    [entry] = added({"CHANGES.rst": old}, {"CHANGES.rst": new})
    assert entry.text.startswith("Refunds are taxed, says")
    assert "ada@" not in entry.text


def test_a_fragment_is_named_for_its_issue_and_two_entries_give_no_title():
    entries = added(
        {}, {"news/12.bugfix.md": "Refunds are\ntaxed.\n", "news/+a.doc.md": "Say so too.\n"}
    )
    assert [entry.issues(URL) for entry in entries] == [[], [f"{URL}/issues/12"]]
    assert Announcement("docs/releases/4.2.1.txt", "Fixed it.").issues(URL) == []
    assert (title_among(entries), title_among(entries[1:])) == (None, "Refunds are taxed")
