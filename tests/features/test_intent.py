"""What a project says of a commit, in its subject, its changelog or a news fragment."""

import pytest

from faultbook.features.capture.intent import Intent, intent_of, within
from faultbook.repositories.entries import Basis, tree_of, with_files

MARKDOWN = "# Changelog\n\n## Unreleased\n\n### Added\n\n- A cart.\n{}\n### Fixed\n\n- Tax.\n{}\n"
PLAIN = "2.0 (unreleased)\n----------------\n\n{}\n\n* One.\n{}\n1.0\n---\n\nFeatures:\n\n* Two.\n"


def kind(subject, old=None, new=None, body=""):
    empty = tree_of({}, Basis())
    trees = (with_files(empty, {p: t.encode() for p, t in (f or {}).items()}) for f in (old, new))
    intent = intent_of(subject, body, *trees)
    return "fix" if intent.is_fix else "other" if intent.label or intent.adds else "unsaid"


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("feat(cart)!: fix the price at checkout", "other"),
        ("ENH: rounding", "other"),
        ("[NEW] Weeks", "other"),
        ("✨ Weeks", "other"),
        ("Release 1.2.0", "other"),
        ("chore(release): 1.2.0", "other"),
        ("Deprecate `total`", "other"),
        ("cart: add support for coupons (fixes #12)", "other"),
        ("fix: add the tax", "fix"),
        ("Add a missing rate", "fix"),
        ("Release the lock on an error", "unsaid"),
        ("Add a check for None", "unsaid"),
        ("news: Count equal prices", "unsaid"),
        ("Address rounding", "unsaid"),
        ("Extension lookup fails on None", "unsaid"),
        ("remove: keep the last item", "unsaid"),
    ],
)
def test_a_subject(subject, expected):
    assert kind(subject) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("CHANGELOG.md", MARKDOWN.format("", ""), MARKDOWN.format("- Coupons.\n", ""), "other"),
        ("CHANGELOG.md", MARKDOWN.format("", ""), MARKDOWN.format("", "- Add VAT.\n"), "fix"),
        ("CHANGELOG.md", MARKDOWN.format("", ""), MARKDOWN.format("- A.\n", "- B.\n"), "fix"),
        (
            "docs/changes.rst",
            PLAIN.format("Enhancements", ""),
            PLAIN.format("Enhancements", "* A\n"),
            "other",
        ),
        ("NEWS", PLAIN.format("Bug fixes:", ""), PLAIN.format("Bug fixes:", "* A\n"), "fix"),
        ("HISTORY.rst", PLAIN.format("", ""), PLAIN.format("", "* Totals round up.\n"), "unsaid"),
        ("HISTORY.rst", PLAIN.format("", ""), PLAIN.format("", "* [NEW] Totals.\n"), "other"),
        ("CHANGES.md", "## Release 2025-03-01\n", "## Release 2025-03-01\n- Totals.", "unsaid"),
        ("CHANGES.md", None, "## Fixes and new features\n- Add totals.", "other"),
        (".changeset/new-cats-run.md", None, "Totals.", "unsaid"),
        ("changelog.d/12.feature.rst", None, "Totals.", "other"),
        ("newsfragments/12.deprecation", None, "Totals.", "other"),
        ("changes/+a.bugfix.md", None, "Add the tax.", "fix"),
        ("changelog.d/20260101_a.md", None, "### Removed\n\n- Totals.\n", "other"),
        ("releasenotes/notes/new-tax-1a.yaml", None, "---\nfixes:\n  - Totals.\n", "fix"),
    ],
)
def test_a_changelog(path, old, new, expected, ending):
    old, new = (text and {path: text.replace("\n", ending)} for text in (old, new))
    assert kind("Totals", old, new) == expected


def test_a_merge_speaks_for_its_commits_unless_it_is_a_release():
    fix, empty = Intent(is_fix=True), tree_of({}, Basis())
    assert within(fix, intent_of("feat: coupons", "", empty, empty)).label
    assert within(fix, intent_of("Release 2.0", "", empty, empty)) == fix
    assert within(Intent(), fix) == fix
