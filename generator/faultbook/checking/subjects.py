"""Where a case's trees come from: its own sources, or a repository."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from faultbook.base.trees import Tree
from faultbook.harnesses.harness import Imports, from_the_top
from faultbook.harnesses.program.solutions import without_own_harness
from faultbook.records.decoding import as_utf8_module
from faultbook.records.model import Role
from faultbook.records.patch_text import patch_in
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree, changed_paths, with_files
from faultbook.repositories.history import History
from faultbook.repositories.model import PatchError
from faultbook.repositories.overlay import import_folders

_LISTS_DEPENDENCIES = re.compile(r"pyproject\.toml$|setup\.(py|cfg)$|requirements|lock$|Pipfile")


class Repair(NamedTuple):
    """A Python file that the fix changed."""

    path: str | None  # in a repository
    broken: str
    fixed: str


class Subject(ABC):
    """The source of the trees that a case runs: a plain value, to be sent to a worker."""

    @property
    @abstractmethod
    def versions(self) -> Mapping[Role, Tree]:
        """Give broken, fixed and any attempt, ready to run."""

    @abstractmethod
    def solution(self, answer: str, entry: str, checkout_of: Callable[[str], Checkout]) -> Tree:
        """Make the tree of someone's answer."""

    @abstractmethod
    def repairs(self) -> Iterator[Repair]:
        """List the files from which mutants can be made."""

    @abstractmethod
    def mutant(self, repair: Repair, source: str) -> Tree:
        """Make the fixed version's tree, with this source in the place of a repaired file."""

    def imports_of(self, tree: Tree) -> Imports:
        return from_the_top(tree)


@dataclass(frozen=True)
class OwnSources(Subject):
    """Each version is one module, which the record holds."""

    sources: Mapping[Role, str]
    helpers: Mapping[str, bytes]
    is_imported: bool = False  # by tests, which know every version by one name

    @cached_property
    def versions(self) -> Mapping[Role, Tree]:
        return {role: self.tree_of(source, role) for role, source in self.sources.items()}

    def solution(self, answer: str, entry: str, checkout_of: Callable[[str], Checkout]) -> Tree:
        return self.tree_of(without_own_harness(answer, entry))

    def repairs(self) -> Iterator[Repair]:
        yield Repair(None, self.versions["broken"].source, self.versions["fixed"].source)

    def mutant(self, repair: Repair, source: str) -> Tree:
        return self.tree_of(source, "fixed")

    def tree_of(self, source: str, name: str = "solution") -> Tree:
        if self.is_imported:
            return Tree.of({**self.helpers, "solution.py": as_utf8_module(source)}, "solution.py")
        return Tree.of_source(f"{name}.py", source, self.helpers)


@dataclass(frozen=True)
class FromRepository(Subject):
    """Each version is a commit, or a patch on the broken one."""

    history: History

    @property
    def versions(self) -> Mapping[Role, Tree]:
        return self.history.trees

    def solution(self, answer: str, entry: str, checkout_of: Callable[[str], Checkout]) -> Tree:
        """Raises `RepositoryError`, or `PatchError` if the answer is to blame."""
        if not (patch := patch_in(answer)):
            raise PatchError("the answer holds no patch, which a case from a repository needs")
        checkout = checkout_of(self.history.repository.name)
        tree = checkout.answered(self.history.original, patch)
        if self._declares_as_the_fix(tree):
            tree = replace(tree, basis=self.history.changes["fixed"].after.basis)
        return self.history.ready_to_run(tree)

    def _declares_as_the_fix(self, tree: GitTree) -> bool:
        """Tell whether a solution is to have the fix's dependencies. It cannot name its own.

        It must have changed a list that the fix did, and just as the fix did if that was all of it.
        """
        repaired, fixed = self.history.repaired_files(), self.history.changes["fixed"].after
        lists = set(filter(_LISTS_DEPENDENCIES.search, repaired))
        if not lists.intersection(changed_paths(self.history.original, tree)):
            return False
        has_code = any(path.endswith(".py") for path in set(repaired) - lists)
        return has_code or lists.isdisjoint(changed_paths(fixed, tree))

    def repairs(self) -> Iterator[Repair]:
        trees = self.history.changes["fixed"].before, self.history.trees["fixed"]
        for path in self.history.repaired_files():
            if path.endswith(".py") and path in trees[1].files:
                texts = (t.files.get(path, b"").decode(errors="surrogateescape") for t in trees)
                yield Repair(path, *texts)

    def mutant(self, repair: Repair, source: str) -> Tree:
        return with_files(self.history.trees["fixed"], {str(repair.path): source.encode()})

    def imports_of(self, tree: Tree) -> Imports:
        assert isinstance(tree, GitTree)
        folders = dict.fromkeys([*import_folders(tree, self.history.repository), "."])
        return {"folders": list(folders), "names": self.history.own_packages}
