"""Following one tree's requirements through files, extras and its own projects, to plain lines."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from faultbook.base.text import clip
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.requirements import (
    included_file,
    read_requirements,
    without_old_wildcards,
)
from faultbook.execution.environments.resolving import joined_settings
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.guest import layout
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.locks import applies

# For a project, its requirements as its metadata has them: those of an extra by a marker.
Requires = Callable[[Project], Iterable[str]]

_INDEX_OPTION = re.compile(r"(-i|-f|--index-url|--extra-index-url|--find-links)[ =]*(\S+)")
_OPTION_NAMES = {"-i": "index-url", "-f": "find-links"}
_EGG = re.compile(r"(?P<address>\w[\w+]*://[^#\s]+)#egg=(?P<name>[\w.\[\],-]+)(?P<more>&\S*)?")
_EDITABLE = re.compile(r"^(-e|--editable)[ =]*")
# As PDM, Hatch and a backend in the sandbox each spell a folder, and as pip does.
_LOCAL = re.compile(
    r"(?:[\w.-]+ *(?P<extras>\[[^\]]*\])? *@ *)?"
    rf"(?:(?P<top>file:\S*/{layout.TREE}\b/?)|(?:file:/*\$\{{PROJECT_ROOT\}}|\{{root:uri\}})/?"
    r"|file:(?!/)|(?=\.)|(?=[\w-]+/))"
    r"(?P<path>[^\s\[#;]*)(?:#[^\s\[]*)?(?P<later_extras>\[[^\]]*\])? *(?:;(?P<marker>.*))?"
)


@dataclass
class Gathering:
    """With `follows_projects` off, a project of the tree adds its extras alone."""

    python: Python
    paths: Mapping[str, str]  # of the tree's own packages, by name
    requires: Requires
    follows_projects: bool = True
    is_unwanted: Callable[[str], bool] = lambda _: False  # by a package's name

    lines: list[str] = field(default_factory=list)
    pins: dict[str, str] = field(default_factory=dict)
    constraints: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)  # by folder
    _followed: set[tuple[str, str]] = field(default_factory=set)

    def add(self, lines: Iterable[str], project: Project, file: str | None = None) -> None:
        """Follow the lines of a project, or of one of its requirements files."""
        for written in lines:
            line = _EDITABLE.sub("", re.sub(r"\s+--[\w-]+[= ]\S+", "", written).strip())
            if included := included_file(line):
                name = posixpath.join(posixpath.dirname(file or ""), included)
                self._add_file(project, name, is_constraint=line.startswith(("-c", "--c")))
            elif option := index_setting(line, project.path):
                self.settings = joined_settings(self.settings, option)
            elif local := _LOCAL.fullmatch(line):
                self._add_local(project, local)
            elif not line.startswith("-"):
                self._add_requirement(project, line, is_in_file=file is not None)

    def add_project(self, project: Project, extras: Iterable[str] = ()) -> None:
        self.projects.setdefault(project.folder, project)
        for extra in [""] * self.follows_projects + sorted(map(canonicalize_name, extras)):
            if self._is_new(project.folder, extra):
                self.add(self._of_extra(project, extra), project)

    def _of_extra(self, project: Project, extra: str) -> Iterable[str]:
        for line in self.requires(project):
            if (requirement := _parsed(line)) is None:
                yield from [line] * (not extra)
            elif applies(requirement.marker, self.python, extra) and not (
                extra and applies(requirement.marker, self.python)
            ):
                requirement.marker = None
                yield str(requirement)

    def _add_file(self, project: Project, name: str, *, is_constraint: bool) -> None:
        if not project.has(name) or not self._is_new(project.path(name), f"file {is_constraint}"):
            return
        lines = read_requirements(project.read(name))
        if not is_constraint:
            self.add(lines, project, name)
            return
        for requirement in filter(None, (_parsed(line.partition(" --")[0]) for line in lines)):
            if applies(requirement.marker, self.python) and not self._take_pin(requirement):
                self.constraints.append(str(requirement))

    def _add_local(self, project: Project, found: re.Match[str]) -> None:
        condition = _parsed(f"any; {found['marker']}") if found["marker"] else None
        if condition is None or applies(condition.marker, self.python):
            path = (Project(project.tree) if found["top"] else project).path(unquote(found["path"]))
            extras = re.findall(r"[\w.-]+", found["extras"] or found["later_extras"] or "")
            self._add_path(project, path, extras)

    def _add_path(self, asker: Project, path: str, extras: Iterable[str]) -> None:
        if path.endswith(".whl") and path in asker.tree.files:
            self.lines.append(f"{posixpath.basename(path).partition('-')[0]} @ {{root}}/{path}")
        elif path == "." or any(file.startswith(f"{path}/") for file in asker.tree.files):
            self.add_project(Project(asker.tree, path), extras)
        else:
            raise InstallError(
                f"it needs `{clip(path, 200)}`, which is no folder or wheel that git has in it: "
                "set the repository's `path` to a folder that holds both, "
                "or name that package in the environment's `requirements`"
            )

    def _add_requirement(self, project: Project, line: str, *, is_in_file: bool) -> None:
        if egg := _EGG.fullmatch(line):  # as `pip freeze` writes the project itself
            line = f"{egg['name']} @ {egg['address']}{(egg['more'] or '').replace('&', '#', 1)}"
        requirement = _parsed(line)
        if not (requirement and canonicalize_name(requirement.name) in self.paths):
            refuse_folder(line)
        if requirement is None:
            self.lines.append(line)
        elif applies(requirement.marker, self.python):
            requirement.marker, name = None, canonicalize_name(requirement.name)
            if name in self.paths:
                self._add_path(project, self.paths[name], requirement.extras)
            elif not self.is_unwanted(name):
                if is_in_file and self._take_pin(requirement):
                    requirement.specifier = SpecifierSet()
                self.lines.append(str(requirement))

    def _take_pin(self, requirement: Requirement) -> bool:
        """Take an exact version as a lock's, so that two commits' files need not agree."""
        exact = re.fullmatch(r"==([^*,=]+)", str(requirement.specifier))
        if exact:
            self.pins[canonicalize_name(requirement.name)] = exact[1]
        return bool(exact)

    def _is_new(self, path: str, part: str) -> bool:
        is_new = (path, part) not in self._followed
        self._followed.add((path, part))
        return is_new


def refuse_folder(line: str) -> str:
    """Pass on a requirement, unless uv would build a folder for it, outside the sandbox."""
    is_folder = re.search(r"(^|[@ ])file:", line) and ".whl" not in line
    if is_folder or not (_parsed(line) or "://" in line):
        raise InstallError(f"`{clip(line, 200)}` is no requirement that can be installed")
    return line


def index_setting(line: str, place: Callable[[str], str]) -> dict[str, Any]:
    """Give an option such as `--index-url` as uv's setting. `place` completes a folder's path."""
    if not (found := _INDEX_OPTION.fullmatch(line)):
        return {}
    key = _OPTION_NAMES.get(found[1], found[1].lstrip("-"))
    address = found[2] if "://" in found[2] else place(found[2])
    return {key: address if key == "index-url" else [address]}


def _parsed(line: str) -> Requirement | None:
    try:
        return Requirement(without_old_wildcards(line))
    except InvalidRequirement:
        return None
