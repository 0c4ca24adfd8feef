"""Putting one version's tests on another's code, and finding where that code is imported from."""

import re

from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.entries import Entry, GitTree, changed_paths, overlaid, tree_of
from faultbook.repositories.model import Repository

_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")  # pytest's, if they have its section
# In the order in which pytest looks.
PYTEST_CONFIGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", *_SHARED_FILES)
_PYTEST_SECTION = re.compile(rb"^[ \t]*\[[ \t]*(tool[.:])?pytest\b", re.MULTILINE)


def with_tests_of(fixed: GitTree, tree: GitTree, repository: Repository) -> GitTree:
    """Replace a tree's test files and pytest configuration with the fixed version's."""
    return _with_files_of(fixed, tree, set(changed_tests(tree, fixed, repository)))


def with_secrets_of(old: GitTree, tree: GitTree) -> GitTree:
    """Undo a tree's changes to the files that hold secrets."""
    return _with_files_of(old, tree, set(filter(is_secret_file, changed_paths(old, tree))))


def _with_files_of(other: GitTree, tree: GitTree, paths: set[str]) -> GitTree:
    if not paths:
        return tree
    kept = {path: entry for path, entry in tree.entries.items() if path not in paths}
    return tree_of(overlaid(kept, {p: other.entries[p] for p in paths & other.entries.keys()}))


def changed_tests(old: GitTree, new: GitTree, repository: Repository) -> list[str]:
    """List the test files and the files of pytest's configuration that differ."""
    return [
        path
        for path in changed_paths(old, new)
        if repository.is_test_file(path)
        or _configures_pytest(path, old.entries.get(path))
        or _configures_pytest(path, new.entries.get(path))
    ]


def changed_code(old: GitTree, new: GitTree, repository: Repository) -> list[str]:
    """List the other files that differ: those that can make a test's result differ."""
    tests = set(changed_tests(old, new, repository))
    return [path for path in changed_paths(old, new) if path not in tests]


def import_folders(tree: GitTree, repository: Repository) -> tuple[str, ...]:
    """Name the folders that go on `sys.path`. The root is `.`."""
    if repository.import_from is not None:
        return repository.import_from
    generated = dict(repository.files)
    has_src = any(path.startswith("src/") and path not in generated for path in tree.entries)
    return ("src",) if has_src else (".",)


def _configures_pytest(path: str, entry: Entry | None) -> bool:
    name = path.rpartition("/")[2]
    if name in _SHARED_FILES:
        return bool(entry and _PYTEST_SECTION.search(entry.read()))
    return name in (*PYTEST_CONFIGS, "conftest.py")
