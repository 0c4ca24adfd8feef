"""The versions of one case, as its repository has them."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.records.model import Case, Role, helpers_of
from faultbook.repositories.announcements import Announcement, announcements_of
from faultbook.repositories.checkout import Change, Checkout
from faultbook.repositories.entries import GitTree, changed_paths, with_files
from faultbook.repositories.hunks import Hunks
from faultbook.repositories.inline_tests import Inline, doctests_in, with_inline_tests_of
from faultbook.repositories.model import Commit, Repository, RepositoryError
from faultbook.repositories.modules import defines_tests, importers_of, package_of, tests_at_the_top
from faultbook.repositories.overlay import (
    changed_code,
    import_folders,
    with_files_of,
    with_tests_of,
)
from faultbook.repositories.pytest_config import OWN_FILES, config_for, settings_in
from faultbook.repositories.test_files import product_modules, with_test_paths_of


@dataclass(frozen=True)
class History:
    repository: Repository
    prefix: str  # where the trees lie in the checkout: "" or "lib/shop/"
    broken: Commit
    original: GitTree  # the broken version, with its own tests
    changes: Mapping[Role, Change]  # of the attempt and the fix
    helpers: Mapping[str, bytes]  # the case's own files, which every tree gets
    inline: Inline  # the modules of the product that hold some of the case's tests
    as_configured: Repository  # before the fix had said which files are tests
    pruned_tests: Mapping[str, bytes] = field(default_factory=dict)  # in place of the fix's own

    @cached_property
    def trees(self) -> dict[Role, GitTree]:
        others = {role: self.ready_to_run(change.after) for role, change in self.changes.items()}
        return {"broken": self.ready_to_run(self.original), **others}

    @property
    def all_trees(self) -> list[GitTree]:
        """List every tree that a page shows a part of."""
        return [self.original, *(t for c in self.changes.values() for t in (c.before, c.after))]

    def ready_to_run(self, tree: GitTree) -> GitTree:
        """Give a tree the fixed version's tests, and the case's helpers."""
        fixed = self.changes["fixed"].after
        tree = with_tests_of(fixed, tree, self.sorting_for(tree))
        return with_files(
            with_inline_tests_of(fixed, tree, self.inline), {**self.helpers, **self.pruned_tests}
        )

    def with_own_helpers(self, tree: GitTree, modules: Collection[str]) -> GitTree:
        """Do as `ready_to_run`, but leave a tree its own conftests, helpers and configuration."""

        def is_its_own(path: str) -> bool:
            name = posixpath.basename(path)
            is_helper = name.endswith(".py") and path in tree.files and path not in modules
            return is_helper or (name in ("conftest.py", *OWN_FILES) and path not in self.helpers)

        ready = self.ready_to_run(tree)
        paths = changed_paths(tree, ready)
        own = {p for p in paths if p not in ready.files or (is_its_own(p) and p not in self.inline)}
        return with_files_of(tree, ready, own)

    def with_tests_of(self, tree: GitTree, role: Role) -> GitTree:
        """Give one of the case's versions another tree's tests."""
        version = with_tests_of(tree, self.trees[role], self.sorting_for(tree))
        return with_inline_tests_of(tree, version, self.inline)

    def sorting_for(self, tree: GitTree) -> Repository:
        """Tell tests from code in another tree, which may have code that is named as a test."""
        fixed, repository = self.changes["fixed"].after, self.repository
        if not any(repository.is_test_file(path) for path in tree.files if path not in fixed.files):
            return repository
        own = with_test_paths_of(tree, self.as_configured).code_files.difference(fixed.files)
        return replace(repository, code_files=repository.code_files | own)

    def repaired_files(self) -> list[str]:
        """List the files, other than tests, that the fix itself changed."""
        fix = self.changes["fixed"]
        return changed_code(fix.before, fix.after, self.repository)

    @cached_property
    def hunks(self) -> Hunks:
        fix = self.changes["fixed"]
        return Hunks(fix.before, fix.after, self.repaired_files())

    @cached_property
    def announcements(self) -> list[Announcement]:
        """List the changelog entries that the fix added."""
        return announcements_of(self.changes["fixed"].before, self.changes["fixed"].after)

    def changed_config(self, test_files: Iterable[str]) -> str | None:
        """Name the file that configures pytest for these tests, if the fix changed what it says."""
        fixed = self.trees["fixed"]
        if (path := config_for(fixed, test_files)) is None:
            return None
        broken = self.trees["broken"]
        return path if settings_in(broken, path) != settings_in(fixed, path) else None

    @property
    def last_commit(self) -> Commit:
        """Give the fix, or what it applies to if it is a patch."""
        return self.changes["fixed"].commit or self.broken

    @cached_property
    def own_packages(self) -> list[str]:
        """Name what must never come from an installed copy, even where a version lacks it."""
        fixed = self.trees["fixed"]
        names = {package_of(path, fixed) for path in self.repaired_files() if path.endswith(".py")}
        for tree in (fixed, self.trees["broken"]):
            for folder in import_folders(tree, self.repository):
                names.update(_top_level_names(tree.files, "" if folder == "." else f"{folder}/"))
        return sorted(filter(str.isidentifier, names))


def history_of(checkout: Checkout, case: Case) -> History:
    """Find each version's tree. Raises `RepositoryError`, which names the version."""
    role: Role = "broken"
    changes: dict[Role, Change] = {}
    try:
        broken = checkout.commit(case.implementations.broken.commit or "")
        original = checkout.tree(broken.id)
        for role, version in case.versions.items():
            if version.patch is not None:
                changes[role] = Change(original, checkout.patched(original, version.patch))
            elif role != "broken":
                changes[role] = checkout.change_of(version.commit or "", broken.id)
    except RepositoryError as error:
        raise RepositoryError(f"versions.{role}: {error}") from error
    fix = changes["fixed"]
    for path in case.test_data or ():
        if path not in fix.after.files:
            raise RepositoryError(f"test_data: the fixed version has no file `{clip(path, 100)}`")
    repository = with_test_paths_of(fix.after, checkout.repository)
    whole, inline = _named_files(case.tests or (), fix, repository)
    return History(
        replace(repository, test_files=frozenset((*whole, *(case.test_data or ())))),
        checkout.prefix,
        broken,
        original,
        changes,
        helpers_of(case),
        inline,
        checkout.repository,
    )


def _named_files(
    tests: Iterable[str], fix: Change, repository: Repository
) -> tuple[list[str], Inline]:
    """Sort the files that hold these tests, and would count as code.

    The first come from the fix whole. The others are the product too, so only their tests can.
    """
    tree, ids = fix.after, list(map(TestId.parse, tests))
    named = {test.file.rstrip("/") for test in ids}
    folders = tuple(f"{name}/" for name in named if name not in tree.files)
    paths = [p for p in tree.files if p in named or (p.startswith(folders) and p.endswith(".py"))]
    whole, inline = [], {}
    for path in (path for path in paths if not repository.is_test_file(path)):
        doctests, own = doctests_in(path, tree), [t for t in ids if t.file == path and t.names]
        functions = {test.names[0] for test in own if str(test) not in doctests}
        functions = functions if own else tests_at_the_top(tree.entries[path])
        if not path.endswith(".py") or (functions and not _is_product(path, fix, repository)):
            whole.append(path)
        elif functions or doctests:
            inline[path] = functions
    return whole, inline


def _is_product(path: str, fix: Change, repository: Repository) -> bool:
    tree = fix.after
    users = (p for p in product_modules(tree, repository) if not defines_tests(tree.entries[p]))
    repaired = [each for each in changed_code(fix.before, tree, repository) if each.endswith(".py")]
    return path in fix.before.files and (
        repaired == [path] or bool(importers_of(path, tree, users))
    )


def _top_level_names(paths: Iterable[str], start: str) -> set[str]:
    modules = (path[len(start) :] for path in paths if path.startswith(start))
    return {m.removesuffix("/__init__.py").removesuffix(".py") for m in modules if m[-3:] == ".py"}
