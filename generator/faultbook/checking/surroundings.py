"""What a case's runs had around them, for a reader who wants to make the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from faultbook.execution.projects.runner import ProjectRunner
from faultbook.execution.runner import Runner


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    variables: tuple[tuple[str, str], ...] = ()
    services: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()  # the folders of the repository that are built
    folders: tuple[str, ...] = ()  # the others from which it is imported
    folder: str = "."  # in which its tests run
    django_script: str | None = None


def surroundings_of(runner: Runner, tests: Sequence[str]) -> Surroundings:
    services = tuple(service.name for service in runner.environment.services)
    around = Surroundings(variables=runner.environment.variables, services=services)
    if not isinstance(runner, ProjectRunner):
        return around
    fix = runner.installer.of_fix
    builds = zip(fix.projects, fix.builds(fix.version.tree), strict=True)
    return replace(
        around,
        packages=tuple(project.folder for project, build in builds if build and build.wheel),
        folders=tuple(f for f in fix.plain_folders(fix.version.tree) if f != "."),
        folder=runner.installer.folder_of(tests),
        django_script=fix.django and fix.django.script,
    )
