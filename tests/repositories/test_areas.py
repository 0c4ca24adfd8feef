from types import SimpleNamespace

import pytest

from faultbook.repositories.areas import area_of
from faultbook.repositories.checkout import Change
from faultbook.repositories.entries import changed_paths
from faultbook.repositories.hunks import Hunks

PACKAGES = {"src/shop/__init__.py": "", "src/shop/db/__init__.py": ""}
LONG = "a = 1\n" * 5


def history(repo, open_checkout, files):
    commits = [repo.commit(files=each) for each in (PACKAGES, files)]
    before, after = map(open_checkout(repo.root).tree, commits)
    paths = changed_paths(before, after)
    return SimpleNamespace(
        changes={"fixed": Change(before, after)},
        repaired_files=lambda: paths,
        hunks=Hunks(before, after, paths),
    )


@pytest.mark.parametrize(
    ("path", "area"),
    [
        ("src/shop/db/models/query.py", "shop.db"),
        ("src/shop/__init__.py", "shop"),
        ("src/shop/templates/cart.html", "shop.templates"),
        ("app/billing/tax.py", "app.billing"),
        ("single.py", "single"),
        ("README.md", None),
    ],
)
def test_an_area_is_a_package_and_what_lies_directly_in_it(repo, open_checkout, path, area):
    assert area_of(history(repo, open_checkout, {path: LONG, "CHANGES.md": LONG}), []) == area


def test_the_needed_hunks_decide_and_else_the_most_lines(repo, open_checkout):
    files = {"src/shop/__init__.py": "a = 1\n", "src/shop/db/__init__.py": LONG}
    fix = history(repo, open_checkout, files)
    assert (area_of(fix, []), area_of(fix, fix.hunks.all[:1])) == ("shop.db", "shop")
