"""Finding a test in another tree under its own name, and comparing the two as text."""

import ast
import re
import textwrap
from difflib import SequenceMatcher

from faultbook.base.syntax import lines_of, parse
from faultbook.base.test_ids import TestId
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.repositories.entries import GitTree
from faultbook.repositories.inline_tests import doctests_in, is_doctest
from faultbook.repositories.model import Repository

_ASSERTS = re.compile(r"(assert |with .*\b(raises|warns|deprecated_call|assert)|[\w.]*assert)")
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
    holders = (p for p in new.files if p.endswith(".py") and repository.is_test_file(p))
    found = {
        TestId(path, each.place): each.text
        for path in holders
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


def statement_at(place: str | None, tree: GitTree) -> ast.stmt | None:
    """Find the innermost statement at a `path:line`."""
    path, _, line = (place or "").rpartition(":")
    module = parse(tree.files.get(path, b""))
    statements = (
        each for each in (ast.walk(module) if module else ()) if isinstance(each, ast.stmt)
    )
    around = (each for each in statements if int(line) in lines_of(each))
    return min(around, key=lambda each: len(lines_of(each)), default=None)


def keeps_the_assertion(
    test: TestId, failed_at: str | None, old: GitTree, namesake: TestId, new: GitTree
) -> bool:
    """Tell whether a namesake asserts what the old test did, where that failed or next after."""
    ours, theirs = _statements(source_of(test, old)), _statements(source_of(namesake, new))
    if (failing := statement_at(failed_at, old)) is None:
        return False
    start = _head(failing)
    later = ours[ours.index(start) :] if start in ours else ours
    return next(filter(_ASSERTS.match, later), start) in theirs


def keeps_what_the_fix_added(before: str, fixed: str, namesake: str) -> bool:
    """Tell whether a namesake descends from the fix's edition of a test, and not the one before."""
    words = [
        set(re.findall(r"[\w.]+|\"[^\"\n]*\"", t.replace("'", '"')))
        for t in (before, fixed, namesake)
    ]
    added = words[1] - words[0]
    return not before or 2 * len(added & words[2]) >= len(added)


def _statements(function: str) -> list[str]:
    module = parse(textwrap.dedent(function)) or parse(f"if 1:\n{function}")
    found = (each for each in (ast.walk(module) if module else ()) if isinstance(each, ast.stmt))
    return [_head(each) for each in sorted(found, key=lambda each: each.lineno)]


def _head(statement: ast.stmt) -> str:
    return ast.unparse(statement).partition("\n")[0]


def _likeness(left: str, right: str) -> float:
    return SequenceMatcher(None, re.findall(r"\w+", left), re.findall(r"\w+", right)).ratio()
