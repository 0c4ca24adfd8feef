"""One commit, or the checkout, under one Python: its projects, their builds, and what they need."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from packaging.utils import canonicalize_name

from faultbook.execution.environments.installing import Recipe
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.requirements import package_name
from faultbook.execution.environments.resolving import Origins, joined_settings
from faultbook.execution.projects import members, poetry
from faultbook.execution.projects.additions import Additions
from faultbook.execution.projects.backends import Order
from faultbook.execution.projects.builds import Build, Builds
from faultbook.execution.projects.declarations import FILES, Project
from faultbook.execution.projects.gathering import Gathering
from faultbook.execution.projects.groups import Groups
from faultbook.execution.projects.locks import pins_of
from faultbook.execution.projects.tools import is_unused_tool
from faultbook.execution.projects.wheels import Unpacked
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.dates import Tag, last_change, nearest_tag
from faultbook.repositories.entries import GitTree
from faultbook.repositories.test_files import with_test_paths_of

_UNTIL_TOOLS_KNOW_A_PYTHON = timedelta(60)


@dataclass(eq=False)
class Version:
    checkout: Checkout
    commit: str | None  # None for the checkout as it is on disk
    python: Python
    recipe: Recipe
    additions: Additions
    builds: Builds

    def __post_init__(self) -> None:
        self._built: dict[tuple[str, str], Build | None] = {}  # by folder and tree
        self._day_of_tools = functools.cache(self._settled_day)

    @functools.cached_property
    def tree(self) -> GitTree:
        return self.checkout.tree(self.commit) if self.commit else self.checkout.snapshot.tree

    @functools.cached_property
    def day(self) -> date:
        return self.checkout.commit(self.commit).day if self.commit else date.today()

    @functools.cached_property
    def projects(self) -> list[Project]:
        return members.related(self.tree, self.checkout.repository.install)

    @functools.cached_property
    def paths(self) -> dict[str, str]:
        """Map the names of its own packages to their places. `_wheel` adds those that it meets."""
        paths = members.paths_by_name(self.projects)
        outside = {name for name, path in paths.items() if path.startswith("../")}
        return {n: path for n, path in paths.items() if n not in outside & self.additions.names}

    @functools.cached_property
    def pins(self) -> dict[str, str]:
        locks = (pins_of(project, self.python) for project in reversed(self.projects))
        return {name: pin for pins in locks for name, pin in pins.items()}

    @functools.cached_property
    def origins(self) -> Origins:
        settings = members.uv_settings(self.projects, self.recipe.root)
        wheels = {path: self.tree.files[path] for path in self.tree.files if path.endswith(".whl")}
        return Origins(
            settings=joined_settings(self.additions.settings, settings),
            sources=members.remote_sources(self.projects),
            wheels=wheels,
            digest=self.additions.digest,
        )

    def roots(self, changed: Sequence[str]) -> list[Project]:
        """List the projects to install: those that were asked for, and those that a fix changed."""
        asked = [p for p in self.projects if p.folder in self.checkout.repository.install]
        asked = [
            p
            for p in asked
            if any(f.startswith(f"{p.folder}/") for f in self.tree.files) or p.folder == "."
        ]
        for project in list(asked):
            for member in members.members_of(project):
                if not project.name or any(
                    path.startswith(f"{member.folder}/") for path in changed
                ):
                    asked.append(member)
        return asked

    def for_running(self, projects: Sequence[Project]) -> Gathering:
        gathering = Gathering(self.python, self.paths, self._requires)
        for project in projects:
            self._wheel(project)
        for project in projects:
            gathering.add_project(project)
        return gathering

    def for_tests(self, roots: Sequence[Project]) -> Gathering:
        """Gather the environment's `groups`, or else what each project marks for its tests."""
        gathering = Gathering(self.python, self.paths, self._requires, follows_projects=False)
        if self.recipe.groups is None:
            is_test_file = with_test_paths_of(self.tree, self.checkout.repository).is_test_file
            gathering.is_unwanted = lambda name: is_unused_tool(name, self.tree, is_test_file)
        # The top's lists are for all that lies below it.
        projects = {project.folder: project for project in (*roots, Project(self.tree))}.values()
        lists = [Groups(project, self._extras(project)) for project in projects]
        for groups in lists:
            chosen = self.recipe.groups
            lines = groups.for_tests(self.python.minor) if chosen is None else groups.named(chosen)
            gathering.add(lines, groups.project)
        has_pytest = "pytest" in map(package_name, gathering.lines)
        gathering.add(self.additions.own, Project(self.tree))
        for groups in lists if self.recipe.groups is None else ():
            project = groups.project
            gathering.add(groups.required_by_setup(), project)
            if project.has("uv.lock") or not has_pytest:  # `uv run` installs them in any case
                gathering.add(groups.for_development(), project)
            if not has_pytest:
                gathering.add(["-r requirements.txt"], project)
        return gathering

    def lacking_groups(self, roots: Sequence[Project]) -> list[str]:
        lists = [Groups(project, self._extras(project)) for project in (*roots, Project(self.tree))]
        return [n for n in self.recipe.groups or () if not any(each.named([n]) for each in lists)]

    def build(self, project: Project, tree: GitTree | None = None) -> Build | None:
        """Build one of its projects, as it is or as an edit of its tree has it."""
        tree = tree or self.tree
        if (key := (project.folder, tree.digest)) not in self._built:
            self._built[key] = project.backend and self._build(project, tree)
        return self._built[key]

    def _build(self, project: Project, tree: GitTree) -> Build:
        order = Order(
            project=project,
            python=self.python,
            day=self._day_of_tools(project.folder),
            origins=self.origins.only_for(()),
            paths=self.paths,
            tag=self._tag,
            variables=self.recipe.variables,
            overrides=self.additions.overrides,
            is_test_file=self.checkout.repository.is_test_file,
        )
        later = [day for day in (self.day, date.today()) if day > order.day]
        return self.builds.of(order, later, tree)

    @functools.cached_property
    def _tag(self) -> Tag:
        return nearest_tag(self.checkout.git, self.commit or "HEAD")

    def _settled_day(self, folder: str) -> date:
        """Date the tools by the last change to the build, so that later commits share that."""
        files = [Project(self.tree, folder).path(name) for name in FILES]
        changed = last_change(self.checkout.git, self.commit or "HEAD", files) or self.day
        return max(changed, min(self.python.released + _UNTIL_TOOLS_KNOW_A_PYTHON, date.today()))

    def _wheel(self, project: Project) -> Unpacked | None:
        build = self.build(project)
        wheel = build.wheel if build else None
        if name := (wheel.name if wheel else project.name):
            self.paths.setdefault(name, project.folder)
        return wheel

    def _requires(self, project: Project) -> list[str]:
        wheel, backend = self._wheel(project), project.backend
        if wheel and backend and (wheel.requires or not backend.is_assumed):
            return wheel.requires
        extras = project.setting("project.optional-dependencies") or {}
        lines = [
            *(project.setting("project.dependencies") or ()),
            *poetry.lines_of(project.setting("tool.poetry.dependencies")),
            *poetry.lines_of(project.toml("Pipfile").get("packages")),
        ]
        if not lines:
            lines = ["-r requirements.txt", "-r requirements/base.txt"]
        return [*lines, *(_of_extra(line, name) for name in extras for line in extras[name])]

    def _extras(self, project: Project) -> list[str]:
        is_installed = project.folder != "." or "." in self.checkout.repository.install
        if is_installed and (wheel := self._wheel(project)):
            return wheel.extras
        return list(map(canonicalize_name, project.setting("project.optional-dependencies") or ()))


def _of_extra(line: str, extra: str) -> str:
    requirement, _, marker = line.partition(";")
    return f"{requirement} ; extra == '{extra}'" + (f" and ({marker})" if marker else "")
