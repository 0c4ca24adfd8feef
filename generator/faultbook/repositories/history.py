"""The versions of one case, as its repository has them."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from faultbook.records.model import Case, Role, helpers_of
from faultbook.repositories.checkout import Change, Checkout
from faultbook.repositories.entries import GitTree, with_files
from faultbook.repositories.model import Commit, Repository, RepositoryError
from faultbook.repositories.overlay import changed_code, import_folders, with_tests_of
from faultbook.repositories.pytest_config import config_for, settings_in, with_test_paths_of


@dataclass(frozen=True)
class History:
    repository: Repository
    prefix: str  # where the trees lie in the checkout: "" or "lib/shop/"
    broken: Commit
    original: GitTree  # the broken version, with its own tests
    changes: Mapping[Role, Change]  # of the attempt and the fix
    helpers: Mapping[str, bytes]  # the case's own files, which every tree gets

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
        return with_files(
            with_tests_of(self.changes["fixed"].after, tree, self.repository), self.helpers
        )

    def repaired_files(self) -> list[str]:
        """List the files, other than tests, that the fix itself changed."""
        fix = self.changes["fixed"]
        return changed_code(fix.before, fix.after, self.repository)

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
    repository = with_test_paths_of(changes["fixed"].after, checkout.repository)
    return History(repository, checkout.prefix, broken, original, changes, helpers_of(case))


def package_of(path: str, tree: GitTree) -> str:
    """Name the outermost package around a module, or else the module."""
    name = path.removesuffix(".py")
    while f"{posixpath.dirname(name)}/__init__.py" in tree.files:
        name = posixpath.dirname(name)
    return posixpath.basename(name)


def _top_level_names(paths: Iterable[str], start: str) -> set[str]:
    modules = (path[len(start) :] for path in paths if path.startswith(start))
    return {m.removesuffix("/__init__.py").removesuffix(".py") for m in modules if m[-3:] == ".py"}
