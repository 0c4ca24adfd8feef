"""Which releases have a bug, and which mend it."""

import faultbook
from tests.tracing.past import BUG, GOOD, OTHER_BUG, UNSOUND


def test_each_release_is_run_and_a_backport_is_a_fix_too(past):
    past.commit(UNSOUND, "0.8", "nightly")
    past.commit(OTHER_BUG, "0.9")
    past.commit(GOOD, "v1.0")
    past.commit(BUG, "1.1")
    past.repo.git("tag", "--annotate", "--message", "A key", "3.0", "HEAD:shop.py")
    past.repo.git("branch", "stable")
    past.commit(GOOD, "1.9")  # it hid the bug for a while, and is no fix
    past.commit(BUG, "1.10")
    past.fix(day="2025-03-05")
    unreleased = past.checked()["history"]
    past.commit(None, "2.0rc1", "2.0")
    past.commit(None, "2.1")
    past.repo.git("switch", "stable")
    past.commit(None, "1.1.1")
    past.commit(GOOD, "1.1.2")
    past.commit(None, "1.1.3")
    history = past.checked()["history"]
    assert unreleased["fixed_in"] == []
    assert history == {
        "fixed_on": "2025-03-05",
        "fixed_in": ["1.1.2", "2.0"],
        "releases": dict.fromkeys(
            ("2.1", "2.0", "2.0rc1", "1.9", "1.1.3", "1.1.2", "v1.0"), "unaffected"
        )
        | dict.fromkeys(("1.10", "1.1.1", "1.1"), "affected")
        | dict.fromkeys(("0.9", "0.8"), "unknown"),
        "inferred": [],
        "origin": None,
        "hunks": None,
    }
    assert faultbook.check(config=past.book.root / "mkdocs.yml")[0].history == history


def test_a_fix_that_was_undone_before_its_release_is_not_in_it(past):
    past.commit(BUG, "1.0")
    past.repo.git("revert", "--no-edit", past.fix())
    past.commit(None, "1.1")
    past.commit(GOOD, "1.2")
    history = past.checked()["history"]
    assert (history["releases"]["1.1"], history["fixed_in"]) == ("affected", ["1.2"])


def test_runs_are_kept_and_a_new_tag_costs_one(past):
    for number in range(14):
        past.commit(BUG + "#" * number, f"1.{number}")
    past.fix(GOOD, "2.0")
    assert 5 < past.executed() < 12
    assert past.executed() == 0
    past.commit(BUG + "# again", "2.1", **{"tests/test_shop.py": None})
    assert past.executed() == 1
    history = past.checked()["history"]
    assert {history["releases"][tag] for tag in history["inferred"]} == {"affected"}
    assert history["releases"]["2.1"] == "affected"


def test_a_release_that_was_seen_affected_is_never_inferred_to_be_sound(past):
    for number in range(12):
        past.commit(BUG, f"0.{number}")
    past.fix(GOOD, "1.0")
    for number, code in enumerate([GOOD, GOOD, BUG], 1):
        past.commit(code, f"1.{number}")
    past.checked()
    past.commit(GOOD, "1.4")
    history = past.checked()["history"]
    assert (history["releases"]["1.3"], history["fixed_in"]) == ("affected", ["1.0", "1.4"])


def test_an_old_releases_key_is_not_in_its_finding_and_a_floating_tag_ends_no_range(past):
    past.commit(
        "API_KEY = 'q8Zr4LmX92vT7bKd'\ndef total(prices):\n    raise OSError(API_KEY)\n", "1.0"
    )
    past.commit(BUG, "v1", "1.1")
    past.fix()
    past.book.build()
    assert "Affects 1.1, and none has the fix yet." in (page := past.book.page("cases/a"))
    assert "OSError" in page
    assert "q8Zr4" not in page


def test_the_repository_says_which_tags_are_releases(past):
    past.commit(BUG, "shop-1.9", "other-7.0")
    past.commit(None, "shop-1.10", "5.0")
    past.fix(GOOD, "shop-2.0")
    past.configure(releases="shop-*")
    assert list(past.checked()["history"]["releases"]) == ["shop-2.0", "shop-1.10", "shop-1.9"]
    past.configure(releases=False)
    assert past.checked()["history"]["releases"] == {}
    past.configure(releases="shpo-*")
    assert "no tag matches" in past.checked()["notices"][0]


def test_a_shallow_clone_names_no_release_and_is_not_traced(past, tmp_path):
    past.commit(GOOD, "1.0")
    past.commit(BUG, "1.1")
    past.fix(GOOD, "1.2")
    past.configure(path=str(past.repo.clone(tmp_path / "clone", "--depth=2").root))
    record, done = past.checked(), past.run("trace")
    assert (record["status"], record["history"]["releases"]) == ("verified", {})
    assert done.code == 2
    past.claim(origin=past.repo.git("rev-parse", "1.0"))
    assert past.checked()["status"] == "verified"
    for said in (done.err, record["notices"][0]):
        assert "git fetch --unshallow" in said
