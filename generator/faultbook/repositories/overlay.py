"""Putting one version's tests on another's code, and finding where that code is imported from."""

from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.entries import GitTree, changed_paths, overlaid, tree_of
from faultbook.repositories.model import Repository
from faultbook.repositories.pytest_config import OWN_FILES


def with_tests_of(fixed: GitTree, tree: GitTree, repository: Repository) -> GitTree:
    """Replace a tree's test files with the fixed version's."""
    return with_files_of(fixed, tree, set(changed_tests(tree, fixed, repository)))


def with_secrets_of(old: GitTree, tree: GitTree) -> GitTree:
    """Undo a tree's changes to the files that hold secrets."""
    return with_files_of(old, tree, set(filter(is_secret_file, changed_paths(old, tree))))


def with_files_of(other: GitTree, tree: GitTree, paths: set[str]) -> GitTree:
    """Make these paths of a tree as they are in another, which may lack them."""
    if not paths:
        return tree
    kept = {path: entry for path, entry in tree.entries.items() if path not in paths}
    return tree_of(
        overlaid(kept, {p: other.entries[p] for p in paths & other.entries.keys()}), tree.basis
    )


def changed_tests(old: GitTree, new: GitTree, repository: Repository) -> list[str]:
    """List the test files that differ, and the files that are pytest's alone."""
    return [
        path
        for path in changed_paths(old, new)
        if repository.is_test_file(path) or path.rpartition("/")[2] in (*OWN_FILES, "conftest.py")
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
