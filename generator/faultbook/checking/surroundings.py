"""What a case's runs had around them, for a reader who wants to make the same."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.runner import ProjectRunner
from faultbook.execution.runner import Runner
from faultbook.repositories.history import History


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    variables: tuple[tuple[str, str], ...] = ()
    services: tuple[str, ...] = ()
    loopback: bool = False
    broken_packages: tuple[str, ...] = ()  # that were installed for it, if each version has its own
    packages: tuple[str, ...] = ()  # the folders of the repository that are built
    folders: tuple[str, ...] = ()  # the others from which it is imported
    folder: str = "."  # in which its tests run
    django_script: str | None = None


def surroundings_of(runner: Runner, history: History | None, tests: Sequence[str]) -> Surroundings:
    services = tuple(service.name for service in runner.environment.services)
    around = Surroundings(
        variables=runner.environment.variables,
        services=services,
        loopback=runner.environment.loopback,
    )
    if not isinstance(runner, ProjectRunner):
        return around
    fix = runner.installer.of_fix
    with contextlib.suppress(InstallError):  # then its run says so
        broken = runner.installer.dependencies(history.broken.id) if history else fix
        around = replace(around, broken_packages=broken.installed.packages)
    builds = zip(fix.projects, fix.builds(fix.version.tree), strict=True)
    return replace(
        around,
        packages=tuple(project.folder for project, build in builds if build and build.wheel),
        folders=tuple(f for f in fix.plain_folders(fix.version.tree) if f != "."),
        folder=runner.installer.folder_of(tests),
        django_script=fix.django and fix.django.script,
    )
