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
from faultbook.execution.projects.declarations import FILES, Project
from faultbook.execution.projects.ingredients import Ingredients, ingredients_of
from faultbook.execution.projects.wheels import Unpacked, unpack
from faultbook.execution.projects.workshop import Workshop
from faultbook.repositories.entries import GitTree

_INGREDIENTS, _BUILD = "ingredients.msgpack", "build.msgpack"


class Build(msgspec.Struct, frozen=True):
    wheel: Unpacked | None  # None for a project that turned out to be no package
    ingredients: Ingredients
    requires: list[str]  # the tools that made it
    day: date  # as of which they were resolved


class Builds:
    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self._failures: dict[str, InstallError] = {}

    def of(self, order: Order, later: Sequence[date], tree: GitTree) -> Build:
        """Build a commit's tree or an edit of it. Raises `InstallError`.

        If the tools of the order's day cannot build the commit, those of `later` days are tried.
        """
        own = order.project.tree
        assert isinstance(own, GitTree)
        facts = [order.project.folder, order.python.version, order.day, order.variables]
        kind = name_for("build", facts, order.overrides, _our_digest())
        if build := self._stored(kind, order, tree):
            return build
        # Only a commit's build is shared. An edit may be a stranger's, and lie about what it read.
        with locked(self.workshop.cache_dir, kind):
            build = self._stored(kind, order, own) or self._kept(
                name_for(kind, own.digest, order.tag), lambda: self._first(order, later, own)
            )
        if tree.digest == own.digest or build.ingredients.are_in(tree, order.tag):
            return build
        order, requires = replace(order, day=build.day), build.requires
        name = name_for(f"edited-{kind}", tree.digest, order.tag)
        return self._kept(name, lambda: self._new(order, tree, requires))

    def _stored(self, kind: str, order: Order, tree: GitTree) -> Build | None:
        for folder in finished_folders(self.workshop.cache_dir, kind):
            with contextlib.suppress(OSError, ValueError):
                if _ingredients_in(folder).are_in(tree, order.tag):
                    mark_as_used(folder)
                    return _build_in(folder)
        return None

    def _kept(self, name: str, new: Callable[[], Build]) -> Build:
        def make(folder: Path) -> None:
            build = new()
            folder.mkdir()
            (folder / _INGREDIENTS).write_bytes(msgspec.msgpack.encode(build.ingredients))
            (folder / _BUILD).write_bytes(msgspec.msgpack.encode(build))

        def read(folder: Path) -> Build | None:
            with contextlib.suppress(OSError, ValueError):
                return _build_in(folder)
            return None

        if name in self._failures:
            raise self._failures[name]
        try:
            return stored(self.workshop.cache_dir, name, make=make, read=read)
        except InstallError as error:
            if not error.may_pass:
                self._failures[name] = error
            raise

    def _first(self, order: Order, later: Sequence[date], tree: GitTree) -> Build:
        errors: list[InstallError] = []
        for day in dict.fromkeys([order.day, *later]):
            try:
                return self._new(replace(order, day=day), tree, None)
            except InstallError as error:
                if error.may_pass:
                    raise
                errors.append(error)
        raise next((error for error in errors if isinstance(error, BuildError)), errors[0])

    def _new(self, order: Order, tree: GitTree, requires: list[str] | None) -> Build:
        project, backend = Project(tree, order.project.folder), order.project.backend
        assert backend
        name = order.project.name or "the project"
        self.workshop.say(f"Building {name} for Python {order.python.minor}.")
        wheel: Unpacked | None
        try:
            run, requires = make_wheel(self.workshop, order, tree, requires)
            wheel, opened = unpack(run.product, project, run.opened), run.opened
            require_extensions(run, list(wheel.made))
        except BuildError as error:
            if error.may_pass or not backend.is_assumed:
                raise
            wheel, opened = None, dict.fromkeys(map(project.path, FILES), 1)
        ingredients = ingredients_of(project, order.tag, wheel, opened, order.is_test_file)
        return Build(wheel, ingredients, requires or list(backend.requires), order.day)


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
