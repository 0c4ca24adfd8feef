"""Dividing tests into suites that must each have a session of their own."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from faultbook.base.test_ids import TestId
from faultbook.base.trees import Tree
from faultbook.repositories.pytest_config import config_for


class Suite(NamedTuple):
    tests: Sequence[str]
    config: str | None  # the file that configures pytest for them


def suites_of(tree: Tree, wanted: Sequence[str], named: Sequence[str]) -> list[Suite]:
    """Group the tests by their configuration, and by the folder from which pytest imports them.

    Two such folders may have modules of one name, or conftests that add the same option.
    The tests below a folder that the case has `named` stay together, as pytest runs them.
    """
    holders = {TestId.parse(test).file.rstrip("/") for test in named}
    keys: dict[str, tuple[str, str | None]] = {}
    suites: dict[tuple[str, str | None], list[str]] = {}
    for test in wanted:
        if (file := TestId.parse(test).file) not in keys:
            holder = next((each for each in TestId(file).lineage if each in holders), file)
            keys[file] = _import_root(tree, holder), config_for(tree, [holder])
        suites.setdefault(keys[file], []).append(test)
    return [Suite(tests, config) for (_, config), tests in suites.items()] or [Suite((), None)]


def _import_root(tree: Tree, path: str) -> str:
    folder = posixpath.dirname(path) if path in tree.files else path.rstrip("/")
    while folder and f"{folder}/__init__.py" in tree.files:
        folder = posixpath.dirname(folder)
    return folder
