import pytest

from tests.commands.invoking import invoke, records, report
from tests.helpers import BROKEN, SAMPLES, json_case, needs_samples

REFUSES_ALL = "def solve(age):\n    return False\n"


def add(book, kind, *ages):
    if kind == "json":
        fixtures = [(str(age), age, age >= 18) for age in ages]
        book.add(json_case(broken=REFUSES_ALL, attempt=None, fixtures=fixtures))
    else:
        checks = [{"input": age, "expected": age >= 18} for age in ages]
        book.add_folder(
            "AGE-1", checks=checks, files={"broken.py": REFUSES_ALL, "attempt.py": None}
        )


def strength(book):
    return records(book, "strength")["AGE-1"]["strength"]


@pytest.mark.parametrize("kind", ["json", "folder"])
def test_checks_far_from_the_boundary_let_its_mutants_survive(book, kind):
    add(book, kind, 5, 40)
    found = strength(book)
    assert (found["mutants"], found["caught"]) == (5, 2)
    assert [(s["line"], s["source"]) for s in found["survivors"]] == [
        (2, f"    return age {test}") for test in ("> 18", ">= 17", ">= 19")
    ]


@pytest.mark.parametrize("kind", ["json", "folder"])
def test_checks_at_the_boundary_catch_every_mutant(book, kind):
    add(book, kind, 5, 40, 17, 18, 19)
    assert strength(book) == {"mutants": 5, "caught": 5, "survivors": []}


def test_a_survivor_is_shown_as_a_diff_and_in_honest_words(book):
    add(book, "folder", 5, 40)
    assert (
        "    Not told apart by the checks, at line 2, which the repair touched:\n"
        "      - return age >= 18\n"
        "      + return age > 18\n"
    ) in invoke(book, "strength").out


def test_only_a_score_below_the_minimum_fails(book):
    add(book, "folder", 5, 40)
    assert [invoke(book, "strength", "--min", m).code for m in (0.4, 0.41, 2, "nan")] == [
        0,
        1,
        2,
        2,
    ]


def test_a_mutant_that_loops_is_caught_long_before_the_sites_time_limit(book):
    book.configure(timeout=3_600)
    fixed = "def solve(age):\n    while False: pass\n    return age >= 18\n"
    book.add_folder("AGE-1", files={"fixed.py": fixed})
    assert strength(book) == {"mutants": 6, "caught": 6, "survivors": []}


def test_mutants_are_not_counted_as_executed(book):
    add(book, "json", 5, 40)
    assert report(book, "strength")["summary"]["executed"] == 2


def test_a_fix_that_fails_its_checks_gets_no_score(book):
    book.add(json_case(fixed=BROKEN))
    assert "strength" not in records(book, "strength")["AGE-1"]
    assert invoke(book, "strength").code == 1


@needs_samples
def test_each_sample_gets_at_least_twenty_mutants(book):
    found = records(book, "strength", *SAMPLES.glob("FA-*.json"))
    assert [record["strength"]["mutants"] >= 20 for record in found.values()] == [True, True]
