"""Making sure that the code under test is imported from its tree, never from an installed copy."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from faultbook.execution.guest.older import standard_modules, without_suffix


def clash_with_loaded(root: str, wanted: dict[str, Any]) -> bool:
    """Tell whether the tree has a module of a name that this process has already loaded."""
    return not sys.modules.keys().isdisjoint(_names(root, wanted))


def import_from_tree(root: str, wanted: dict[str, Any]) -> None:
    """Put the tree's import folders first, here and in child processes, and reserve its names.

    `wanted` has the `folders`, and the `names` that other versions have and this one may lack.
    """
    folders = _folders(root, wanted)
    sys.path[:] = dict.fromkeys([*folders, *sys.path])  # twice, its metadata would be found twice
    os.environ["PYTHONPATH"] = os.pathsep.join([*folders, os.environ.get("PYTHONPATH", "")])
    sys.meta_path.insert(0, _TreeFinder(root, _names(root, wanted), set(wanted["names"])))


def _folders(root: str, wanted: dict[str, Any]) -> list[str]:
    return [os.path.normpath(os.path.join(root, folder)) for folder in wanted["folders"]]


def _names(root: str, wanted: dict[str, Any]) -> set[str]:
    folders = filter(os.path.isdir, _folders(root, wanted))
    present = {without_suffix(name, ".py") for folder in folders for name in os.listdir(folder)}
    return present.union(wanted["names"])


class _TreeFinder:
    """Comes before the finders of editable installs, which `sys.path` does not govern."""

    def __init__(self, root: str, names: set[str], reserved: set[str]) -> None:
        self.root = root
        self.names = names - standard_modules()
        self.reserved = reserved

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self.names:
            return None
        inside = [
            p for p in sys.path if (os.path.abspath(p) + os.sep).startswith(self.root + os.sep)
        ]
        ours = PathFinder.find_spec(name, inside)
        if ours is None and name in self.reserved:
            raise ModuleNotFoundError(
                f"No module named {name!r} in this version's import folders (see `import_from`)",
                name=name,
            )
        if ours is None or ours.origin:
            return ours
        # A folder with no `__init__.py` loses to any installed package of its name. That is right
        # for a `docker/` of scripts, and wrong where the two have the same modules.
        theirs = PathFinder.find_spec(name)
        folders = [os.path.join(p, name) for p in inside if os.path.isdir(os.path.join(p, name))]
        if (
            theirs
            and theirs.origin
            and _modules(folders) & _modules(theirs.submodule_search_locations)
        ):
            ours.submodule_search_locations = folders
            return ours
        return None


def _modules(folders: list[str] | None) -> set[str]:
    return {name for folder in folders or () for name in os.listdir(folder) if name[-3:] == ".py"}
