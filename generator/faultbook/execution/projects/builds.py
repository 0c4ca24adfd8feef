"""Giving a tree its build: one that is stored if the same went into it, or else a new one."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import msgspec

from faultbook.base.folders import PACKAGE, tree_digest
from faultbook.execution.environments.store import (
    finished_folders,
    locked,
    mark_as_used,
    name_for,
    stored,
)
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.backends import BuildError, Order, make_wheel, require_extensions
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.ingredients import Ingredients, ingredients_of
from faultbook.execution.projects.wheels import Unpacked, unpack
from faultbook.execution.projects.workshop import Workshop
from faultbook.repositories.entries import GitTree

_INGREDIENTS, _BUILD = "ingredients.msgpack", "build.msgpack"


class Build(msgspec.Struct, frozen=True):
    wheel: Unpacked | None  # None for a project that turned out to be no package
    ingredients: Ingredients
    day: date  # of the tools that made it


class Builds:
    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self._failures: dict[str, InstallError] = {}

    def of(
        self,
        order: Order,
        later: Sequence[date],
        tree: GitTree,
        is_test_file: Callable[[str], bool],
    ) -> Build:
        """Build a commit's tree or an edit of it. Raises `InstallError`.

        If the tools of the order's day cannot build the commit, those of `later` days are tried.
        """
        own, cache_dir = order.project.tree, self.workshop.cache_dir
        assert isinstance(own, GitTree)
        facts = [order.project.folder, order.python.version, order.day, order.tag, order.variables]
        kind = name_for("build", facts, order.overrides, _our_digest())
        if build := self._stored(kind, tree):
            return build
        # Only a commit's build is shared. An edit may be a stranger's, and lie about what it read.
        if not (build := self._stored(kind, own)):
            with locked(cache_dir, kind):
                days = list(dict.fromkeys([order.day, *later]))
                build = self._stored(kind, own) or self._make(kind, order, days, own, is_test_file)
        if tree.digest == own.digest or build.ingredients.are_in(tree):
            return build
        return self._make(f"edited-{kind}", order, [build.day], tree, is_test_file)

    def _stored(self, kind: str, tree: GitTree) -> Build | None:
        for folder in finished_folders(self.workshop.cache_dir, kind):
            with contextlib.suppress(OSError, ValueError):
                if _ingredients_in(folder).are_in(tree):
                    mark_as_used(folder)
                    return _build_in(folder)
        return None

    def _make(
        self,
        kind: str,
        order: Order,
        days: list[date],
        tree: GitTree,
        is_test_file: Callable[[str], bool],
    ) -> Build:
        def make(folder: Path) -> None:
            build = self._try_each(order, days, tree, is_test_file)
            folder.mkdir()
            (folder / _INGREDIENTS).write_bytes(msgspec.msgpack.encode(build.ingredients))
            (folder / _BUILD).write_bytes(msgspec.msgpack.encode(build))

        def read(folder: Path) -> Build | None:
            with contextlib.suppress(OSError, ValueError):
                return _build_in(folder)
            return None

        name = name_for(kind, tree.digest)
        if name in self._failures:
            raise self._failures[name]
        try:
            return stored(self.workshop.cache_dir, name, make=make, read=read)
        except InstallError as error:
            if not error.may_pass:
                self._failures[name] = error
            raise

    def _try_each(
        self, order: Order, days: list[date], tree: GitTree, is_test_file: Callable[[str], bool]
    ) -> Build:
        project = Project(tree, order.project.folder)
        self.workshop.say(
            f"Building {order.project.name or 'the project'} for Python {order.python.minor}."
        )
        errors: list[InstallError] = []
        for day in days:
            try:
                run = make_wheel(self.workshop, replace(order, day=day), tree)
                wheel = unpack(run.product, project)
                require_extensions(run, list(wheel.made))
                return Build(
                    wheel,
                    ingredients_of(tree, project.folder, wheel, run.opened, is_test_file),
                    day,
                )
            except InstallError as error:
                if error.may_pass:
                    raise
                assert order.project.backend
                if order.project.backend.is_assumed and isinstance(error, BuildError):
                    declared = dict.fromkeys(map(project.path, ("pyproject.toml", "setup.cfg")), 1)
                    return Build(
                        None,
                        ingredients_of(tree, project.folder, None, declared, is_test_file),
                        day,
                    )
                errors.append(error)
        raise next((error for error in errors if isinstance(error, BuildError)), errors[0])


@functools.lru_cache(maxsize=1024)
def _ingredients_in(folder: Path) -> Ingredients:
    return msgspec.msgpack.decode((folder / _INGREDIENTS).read_bytes(), type=Ingredients)


@functools.lru_cache(maxsize=32)
def _build_in(folder: Path) -> Build:
    return msgspec.msgpack.decode((folder / _BUILD).read_bytes(), type=Build)


@functools.cache
def _our_digest() -> str:
    parts = [f"projects/{name}.py" for name in ("backends", "builds", "ingredients", "wheels")]
    parts += ["guest/build.py", "sandbox/readings.py"]
    return tree_digest(str(PACKAGE / "execution" / part) for part in parts)
