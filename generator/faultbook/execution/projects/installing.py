"""Installing each tree of one case: choosing its Python, its packages, and adding its build."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version as Release

from faultbook.execution.environments.environment import Environment
from faultbook.execution.environments.installing import Installed, Recipe
from faultbook.execution.environments.pythons import (
    Python,
    allows,
    find_python,
    is_too_new,
    pythons_for,
)
from faultbook.execution.environments.requirements import package_name
from faultbook.execution.environments.resolving import Demands, Resolution, resolve
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects import django, members
from faultbook.execution.projects.builds import Build
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.demands import any_version_of, demands_of
from faultbook.execution.projects.gathering import Gathering
from faultbook.execution.projects.versions import Version
from faultbook.execution.projects.workshop import Workshop
from faultbook.repositories.ancestry import is_ancestor
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree

_PYTHONS_TRIED = 2  # the newest may have come out before the packages had wheels for it


class Fix(NamedTuple):
    """What decides how a case's trees are installed."""

    repo: str
    commit: str  # or, for a patch, the one that it applies to
    changed: tuple[str, ...]


@dataclass(frozen=True)
class Dependencies:
    """A version's environment, and which of its own projects go into that."""

    version: Version
    projects: list[Project]
    installed: Installed
    environment: Environment
    django: django.DjangoSetup | None
    notes: tuple[str, ...]
    needs_packages: bool  # beside those of its tests

    def builds(self, tree: GitTree) -> list[Build | None]:
        return [self.version.build(project, tree) for project in self.projects]

    @property
    def only_copies_code(self) -> bool:
        """Tell whether its builds make nothing but metadata."""
        builds = filter(None, self.builds(self.version.tree))
        return all(build.wheel.is_only_metadata for build in builds if build.wheel)

    def plain_folders(self, tree: GitTree) -> list[str]:
        """List the folders to import from that no build accounts for."""
        chosen = self.version.checkout.repository.import_from
        folders = list(chosen or ())
        for project, build in zip(self.projects, self.builds(tree), strict=True):
            if not (chosen or (build and build.wheel)):
                source = project.path("src")
                has_source = any(path.startswith(f"{source}/") for path in tree.files)
                folders += [source] * has_source + [project.folder]
        return folders + ([self.django.folder] if self.django and self.django.folder else [])


class Installer:
    """Raises `InstallError` if the fix itself cannot be installed."""

    def __init__(
        self,
        workshop: Workshop,
        checkout: Checkout,
        recipe: Recipe,
        fix: Fix,
        version_of: Callable[[str | None, Python], Version],
    ) -> None:
        self.workshop, self.checkout, self.recipe, self.fix = workshop, checkout, recipe, fix
        self.version_of = version_of
        self._old_plugins: set[str] = set()  # that the fix's tests had, and the checkout's have not
        self._broken_plugins: set[str] = set()
        self._known: dict[str | None, Dependencies | InstallError] = {}
        self._on_own_days: dict[str, Dependencies] = {}
        self.of_fix = self._with_first_python(fix.commit, self._pythons(fix.commit), self._install)
        self._known[fix.commit] = self.of_fix

    def dependencies(self, commit: str | None) -> Dependencies:
        """Give those of a commit, or of the checkout. Raises `InstallError`."""
        if commit not in self._known:
            try:
                install = self._install if commit else self._install_with_own_tests
                pythons = self._pythons_beside_fix(commit)
                self._known[commit] = self._with_first_python(commit, pythons, install)
            except InstallError as error:
                if error.may_pass:
                    raise
                self._known[commit] = error
        if isinstance(known := self._known[commit], InstallError):
            raise known
        return known

    def on_its_own_day(self, commit: str) -> Dependencies:
        """Give a commit the Python and the packages of its day. Raises `InstallError`."""
        if commit not in self._on_own_days:
            is_later = self._is_after_fix(commit)
            install = self._install_with_own_tests if is_later else self._install_as_it_was
            self._on_own_days[commit] = self._with_first_python(
                commit, self._pythons(commit), install
            )
        return self._on_own_days[commit]

    def require_python_of_fix(self, commit: str) -> None:
        minor = self.of_fix.version.python.minor
        if not allows(self._allowed(commit), minor):
            raise InstallError(f"it does not allow Python {minor}")

    def drop_plugins_named_in(self, traceback: str) -> bool:
        """Install the checkout without the old plugins that crashed its pytest, if any did."""
        crashed = {name for name in self._old_plugins if name.replace("-", "_") in traceback}
        if crashed <= self._broken_plugins:
            return False
        self._broken_plugins |= crashed
        del self._known[None]
        return True

    def folder_of(self, tests: Sequence[str]) -> str:
        """Name the project in whose folder these tests are run."""
        folders = sorted(self.checkout.repository.install, key=len, reverse=True)
        holders = (f for f in folders if tests and all(test.startswith(f"{f}/") for test in tests))
        return next(holders, ".")

    def _is_after_fix(self, commit: str | None) -> bool:
        """Tell whether a commit may need packages that came out after the fix."""
        checkout, fix = self.checkout, self.fix.commit
        if commit is None or checkout.commit(commit).day <= checkout.commit(fix).day:
            return False
        return not is_ancestor(checkout.git, commit, fix)

    def _pythons_beside_fix(self, commit: str | None) -> Iterator[Python]:
        """Keep to the fix's Python where that can be, so that only the code differs."""
        python = self.of_fix.version.python
        is_kept = commit is not None or self._suits_checkout(python)
        if is_kept:
            yield python
        if commit is None:
            yield from (other for other in self._pythons(None) if not is_kept or other != python)

    def _suits_checkout(self, python: Python) -> bool:
        """Tell whether nothing in the checkout rules this Python out."""
        allowed, preferred = self._allowed(None), {p.preferred_python for p in self._asked(None)}
        if not allows(allowed, python.minor) or preferred - {None, python.minor}:
            return False
        entries = self.checkout.snapshot.tree.entries
        modules = (entry for path, entry in entries.items() if path.endswith(".py"))
        return bool(allowed) or not any(is_too_new(entry, python.minor) for entry in modules)

    def _pythons(self, commit: str | None) -> Iterator[Python]:
        if self.recipe.python:
            return iter([find_python(self.recipe.python)])
        day = self.checkout.commit(commit).day if commit else date.today()
        preferred = next(filter(None, (p.preferred_python for p in self._asked(commit))), None)
        return pythons_for(self._allowed(commit), day, preferred, self.workshop.cache_dir)

    def _asked(self, commit: str | None) -> list[Project]:
        tree = self.checkout.tree(commit) if commit else self.checkout.snapshot.tree
        asked = [Project(tree, folder) for folder in self.checkout.repository.install]
        return [*asked, *(m for p in asked if not p.name for m in members.members_of(p))]

    def _allowed(self, commit: str | None) -> SpecifierSet:
        if self.recipe.python:
            return SpecifierSet()
        return SpecifierSet(",".join(str(project.pythons) for project in self._asked(commit)))

    def _with_first_python(
        self,
        commit: str | None,
        pythons: Iterator[Python],
        install: Callable[[Version], Dependencies],
    ) -> Dependencies:
        errors = []
        for python in itertools.islice(pythons, _PYTHONS_TRIED):
            try:
                return install(self.version_of(commit, python))
            except InstallError as error:
                if error.may_pass:
                    raise
                errors.append(error)
        raise next(iter(errors), None) or InstallError(
            f"it needs Python {self._allowed(commit) or '3'}, and no such one from 3.8 is here: "
            "install one, or set the environment's `python`"
        )

    def _install(self, version: Version) -> Dependencies:
        fixed = version if version.commit == self.fix.commit else self.of_fix.version
        tests, more, setup = self._for_tests_of(fixed, version.python)
        roots = fixed.roots(self.fix.changed)
        notes = [f"it has no group or extra `{name}`" for name in fixed.lacking_groups(roots)]
        return self._with(version, fixed, tests, more, setup, notes, fixed.for_running(roots).lines)

    def _for_tests_of(
        self, fixed: Version, python: Python
    ) -> tuple[Gathering, list[str], django.DjangoSetup | None]:
        """Give what the fix lists for its tests, what they need besides, and any Django set-up."""
        roots = fixed.roots(self.fix.changed)
        if not roots:
            raise InstallError("it has none of the folders that the repository's `install` names")
        tests = fixed.for_tests(roots)
        names = set(map(package_name, [*fixed.for_running(roots).lines, *tests.lines]))
        setup = django.django_setup(roots[0], set(filter(None, names)))
        more = ["pytest", *["pytest-django", "django"] * (setup is not None)]
        if Release(python.minor) < Release("3.12"):  # until then every venv had it
            more.append("setuptools")
        return tests, more, setup

    def _install_as_it_was(self, version: Version) -> Dependencies:
        """Date only its own packages. The fix's tests need a pytest that knows their settings."""
        tests, more, setup = self._for_tests_of(self.of_fix.version, version.python)
        none, day = Gathering(version.python, {}, lambda _: ()), self.of_fix.version.day
        return _with_most_of(
            set(any_version_of(tests.lines)),
            lambda kept: self._with(version, version, none, [*more, *kept], setup, tools_day=day),
        )

    def _install_with_own_tests(self, version: Version) -> Dependencies:
        """Install its own test dependencies, and those of the fix's tests that it lacks."""
        tests, more, setup = self._for_tests_of(self.of_fix.version, version.python)
        own = version.for_tests(version.roots(self.fix.changed))
        dropped = set(any_version_of(tests.lines))
        if version.commit is None:
            dropped -= self._broken_plugins
            self._old_plugins = _plugins_among(dropped) - {"pytest", *any_version_of(own.lines)}
        return _with_most_of(
            dropped, lambda kept: self._with(version, version, own, [*more, *kept], setup)
        )

    def _with(
        self,
        version: Version,
        tester: Version,
        tests: Gathering,
        more: Sequence[str],
        setup: django.DjangoSetup | None,
        notes: Sequence[str] = (),
        needed: Collection[str] = (),
        tools_day: date | None = None,
    ) -> Dependencies:
        """`needed` is what the tester's own code needs, which its lists for tests may repeat."""
        helpers = (Project(version.tree, folder) for folder in tests.projects)
        present = (each for each in helpers if each.has("pyproject.toml") or each.has("setup.py"))
        running = version.for_running([*version.roots(self.fix.changed), *present])
        own = set(map(package_name, running.lines))
        tests.lines = [x for x in tests.lines if x not in needed or package_name(x) not in own]
        projects = list(running.projects.values())
        wheels = (build.wheel for build in map(version.build, projects) if build)
        names = [wheel.name for wheel in wheels if wheel]
        demands = demands_of(version, running, tester, tests, more, names)
        own_day = version.day if self._is_after_fix(version.commit) else demands.day
        tools_day = max(tools_day or demands.day, version.python.released)
        resolution = self._resolve(
            replace(demands, day=own_day), version.python, running, tools_day
        )
        variables = self.recipe.variables
        if setup and django.VARIABLE in dict(variables):
            setup = django.DjangoSetup()
        elif setup and setup.settings:
            variables += ((django.VARIABLE, setup.settings),)
        installed, environment = self.workshop.environment(
            resolution.lines, demands.origins, version.python, variables, self.recipe.services
        )
        return Dependencies(
            version,
            projects,
            installed,
            environment,
            setup,
            (*notes, *resolution.notes),
            bool(running.lines),
        )

    def _resolve(
        self, demands: Demands, python: Python, running: Gathering, tools_day: date
    ) -> Resolution:
        """Date only the project's own packages as the demands say, and the rest by `tools_day`."""
        cache_dir = self.workshop.cache_dir
        if demands.day == tools_day:
            return resolve(demands, python, cache_dir)
        own = resolve(replace(demands, lines=tuple(running.lines)), python, cache_dir)
        pins = dict(line.partition("==")[::2] for line in own.lines if "==" in line)
        return resolve(
            replace(demands, day=tools_day, pins={**demands.pins, **pins}), python, cache_dir
        )


def _with_most_of(names: set[str], install: Callable[[set[str]], Dependencies]) -> Dependencies:
    """Install with all these packages, or else with pytest's plugins alone, or else with none."""
    for kept in (names, _plugins_among(names)):
        try:
            return install(kept)
        except InstallError as error:
            if error.may_pass:
                raise
    return install(set())


def _plugins_among(names: set[str]) -> set[str]:
    return {name for name in names if name.startswith("pytest")}
