"""Reading what a project declares in its files, without running any of it."""

import ast
import configparser
import contextlib
import functools
import io
import posixpath
import re
import tomllib
from dataclasses import dataclass
from typing import Any, NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from faultbook.base.trees import Tree
from faultbook.execution.environments.requirements import without_old_wildcards
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects import poetry

FILES = ("pyproject.toml", "setup.py", "setup.cfg")

_SETUPTOOLS = ("setuptools>=40.8", "wheel")  # what pip assumes


class Backend(NamedTuple):
    requires: tuple[str, ...] = _SETUPTOOLS
    name: str = "setuptools.build_meta:__legacy__"
    path: tuple[str, ...] = ()
    is_assumed: bool = False  # then a project that it cannot build is no package


@dataclass(frozen=True)
class Project:
    tree: Tree
    folder: str = "."

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def has(self, name: str) -> bool:
        return self.path(name) in self.tree.files or self.path(name) in self.tree.links

    def read(self, name: str) -> bytes:
        path = self.path(name)
        if path in self.tree.links:
            path = posixpath.normpath(
                posixpath.join(posixpath.dirname(path), self.tree.links[path])
            )
        return self.tree.files.get(path, b"")

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return _toml(self.read(name))
        except ValueError as error:
            raise InstallError(f"{self.path(name)}: {error}") from error

    def ini(self, name: str) -> configparser.ConfigParser:
        try:
            return _ini(self.read(name))
        except configparser.Error as error:
            raise InstallError(f"{self.path(name)}: {' '.join(str(error).split())}") from error

    def setting(self, dotted_key: str) -> Any:
        """Look in pyproject.toml."""
        value: Any = self._pyproject
        for key in dotted_key.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def setup_option(self, section: str, name: str) -> Any:
        """Look in setup.cfg, and among the literals that setup.py gives to `setup`."""
        written = self.ini("setup.cfg").get(section, name, fallback=None)
        return written or _setup_keywords(self.read("setup.py")).get(name)

    @functools.cached_property
    def _pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    @property
    def name(self) -> str | None:
        name = self.setting("project.name") or self.setting("tool.poetry.name")
        name = name or self.setup_option("metadata", "name")
        return canonicalize_name(name) if isinstance(name, str) else None

    @property
    def pythons(self) -> SpecifierSet:
        written = (
            self.setting("project.requires-python")
            or self.setting("tool.flit.metadata.requires-python")
            or poetry.specifier(self.setting("tool.poetry.dependencies.python") or "*")
            or self.setup_option("options", "python_requires")
        )
        with contextlib.suppress(InvalidSpecifier):
            return SpecifierSet(without_old_wildcards(str(written or "")))
        return SpecifierSet()

    @property
    def preferred_python(self) -> str | None:
        found = re.search(rb"(?m)^(?:cpython[-@])?(3\.\d+)", self.read(".python-version"))
        return found and found[1].decode()

    @property
    def backend(self) -> Backend | None:
        """Say how it is built, or give None if it is no package."""
        is_package = self.setting("tool.uv.package")
        if is_package is False or self.setting("tool.pdm.distribution") is False:
            return None
        if self.setting("tool.poetry") and not self._is_poetry_package():
            return None
        if system := self.setting("build-system"):
            requires = tuple(system.get("requires", ()))
            if "build-backend" not in system:
                return Backend((*requires, *_SETUPTOOLS))
            return Backend(requires, system["build-backend"], tuple(system.get("backend-path", ())))
        if is_package or self.has("setup.py") or self.setting("tool.setuptools"):
            return Backend()
        if self.setting("tool.poetry.name"):
            return Backend(("poetry>=0.12",), "poetry.masonry.api", is_assumed=True)
        is_left_to_uv = self.has("uv.lock") or self.setting("tool.uv")
        return Backend(is_assumed=True) if self.name and not is_left_to_uv else None

    def _is_poetry_package(self) -> bool:
        """`poetry install` passes over an application whose name is no folder's."""
        settings, module = self.setting("tool.poetry"), (self.name or "").replace("-", "_")
        starts = tuple(
            self.path(f"{top}{module}").lower() + end for top in ("", "src/") for end in "/."
        )
        is_there = any(path.lower().startswith(starts) for path in self.tree.files)
        is_another_s = "poetry" not in str(self.setting("build-system.build-backend") or "poetry")
        return is_another_s or (
            settings.get("package-mode", True) and (is_there or "packages" in settings)
        )


@functools.lru_cache(maxsize=64)  # a lock file may take a second
def _toml(content: bytes) -> dict[str, Any]:
    return tomllib.loads(content.decode("utf-8-sig"))


@functools.lru_cache(maxsize=64)
def _ini(content: bytes) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_file(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace"))
    return parser


@functools.lru_cache(maxsize=64)
def _setup_keywords(source: bytes) -> dict[str, Any]:
    """Read the keywords that are literals, or names given to literals."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return {}
    assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    declared = {}
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("setup"):
            for keyword in call.keywords:
                with contextlib.suppress(ValueError, TypeError):
                    value = assigned.get(ast.unparse(keyword.value), keyword.value)
                    declared[keyword.arg or ""] = ast.literal_eval(value)
    return declared
