"""Finding a test in another tree under its own name."""

import re
from difflib import SequenceMatcher

from faultbook.base.test_ids import TestId
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.repositories.entries import GitTree
from faultbook.repositories.inline_tests import doctests_in, is_doctest
from faultbook.repositories.model import Repository
from faultbook.repositories.modules import dotted_name, imports_in

_LIKE_ENOUGH = 0.5  # the share of words that a test must have kept, if it has moved


def namesake_of(test: TestId, old: GitTree, new: GitTree, repository: Repository) -> TestId | None:
    """Find a test's function in the new tree, also in another class or file."""
    function = test._replace(parameters="")
    if not test.names:
        return None
    if is_doctest(str(test), old):
        files = (p for p in new.files if p.rpartition("/")[2] == test.file.rpartition("/")[2])
        doctests = (TestId.parse(name) for path in files for name in doctests_in(path, new))
        return next((each for each in doctests if each.names == test.names), None)
    source, name = source_of(function, old), test.names[-1]
    if source_of(function, new):
        return function
    found = {
        TestId(path, each.place): each.text
        for path in repository.test_modules(new.files)
        if f"def {name}".encode() in new.files[path]
        for each in definitions_in(new.files[path])
        if each.kind == "function" and each.name == name
    }
    if not source:  # it is inherited, so its class must still be there
        is_there = any(
            d.place == test.names[:-1] for d in definitions_in(new.files.get(test.file, b""))
        )
        return function if found and is_there else None
    # One that the fixed version has as well is another test.
    rivals = {other: text for other, text in found.items() if not source_of(other, old)}
    ranked = (
        (_likeness(source, text), _likeness(str(test), str(o)), o) for o, text in rivals.items()
    )
    likeness, _, best = max(ranked, default=(0, 0, None))
    return best if likeness >= _LIKE_ENOUGH else None


def source_of(test: TestId, tree: GitTree) -> str:
    """Give the text of a test's function or doctest, or nothing if its id does not define it."""
    if doctest := doctests_in(test.file, tree).get(test.function):
        return doctest
    found = (d for d in definitions_in(tree.files.get(test.file, b"")) if d.place == test.names)
    return next((each.text for each in found), "")


def imports_the_same(test: TestId, old: GitTree, namesake: TestId, new: GitTree) -> bool:
    """Tell whether a namesake's file imports one of the test's modules, if any is still there."""
    if test.file == namesake.file or not test.file.endswith(".py"):
        return True
    modules = {dotted_name(path, new) for path in new.files if path.endswith(".py")}
    imported = imports_in(old.entries[test.file]) & modules
    return not imported or not imported.isdisjoint(imports_in(new.entries[namesake.file]))


def _likeness(left: str, right: str) -> float:
    return SequenceMatcher(None, re.findall(r"\w+", left), re.findall(r"\w+", right)).ratio()
