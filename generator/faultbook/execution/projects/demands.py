"""What a version is installed with: its own dependencies, and those of the fix's tests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from faultbook.execution.environments.requirements import package_name
from faultbook.execution.environments.resolving import Demands, joined_settings
from faultbook.execution.projects.gathering import Gathering, refuse_folder
from faultbook.execution.projects.versions import Version

_SETUPTOOLS_OF_VENV = "setuptools==65.5.0"  # its last, which old code needs for `pkg_resources`


def demands_of(
    version: Version,
    running: Gathering,
    tester: Version,
    tests: Gathering,
    more: Sequence[str],
    own_names: Iterable[str],
) -> Demands:
    """`running` is of the version, and `tests` of the `tester`. `more` is added to them."""
    needed = set(map(package_name, running.lines))
    # What only the tests need is the same for every version, or it could pass for the fix.
    for_tests = set(map(package_name, tests.lines)) - needed | {"pytest"}
    theirs, ours = tester.pins | tests.pins, version.pins | running.pins
    pins = theirs | ours | {name: pin for name, pin in theirs.items() if name in for_tests}
    # The fix may take from an index what this version holds but does not install.
    excluded = {*own_names, *(set(version.paths) - set(map(package_name, tests.lines)))}
    from_git = (f"{name} @ {pin}" for name, pin in pins.items() if "://" in pin)
    overrides: list[str] = []
    for more_lines in (version.additions.overrides, _listed(version, "override"), from_git):
        taken = set(map(package_name, overrides))
        overrides += [line for line in more_lines if package_name(line) not in taken]
    overridden = set(map(package_name, overrides))
    lines = {*running.lines, *tests.lines, *more, *version.additions.lines}
    origins = version.origins
    settings = joined_settings(
        origins.settings, running.settings, tester.origins.settings, tests.settings
    )
    sources = {**tester.origins.sources, **origins.sources}
    origins = replace(
        origins,
        settings=settings,
        sources={name: source for name, source in sources.items() if name not in overridden},
        wheels={**tester.origins.wheels, **origins.wheels},
    )
    constraints = [*running.constraints, *tests.constraints, *_listed(version, "constraint")]
    return Demands(
        lines=tuple(sorted(line for line in lines if package_name(line) not in excluded)),
        day=tester.day,
        origins=origins.only_for(lines),
        pins={name: pin for name, pin in pins.items() if name not in overridden | excluded},
        preferred=() if "setuptools" in pins else (_SETUPTOOLS_OF_VENV,),
        constraints=(*constraints, *version.additions.constraints),
        overrides=tuple(overrides),
        excluded=(*sorted(excluded), *_listed(version, "exclude")),
    )


def any_version_of(lines: Iterable[str]) -> list[str]:
    """Keep only the names and extras of requirements."""
    return [
        re.split(r"[^\w.\[\],-]", line)[0]
        for line in lines
        if package_name(line) and "@" not in line
    ]


def _listed(version: Version, kind: str) -> list[str]:
    lists = (project.setting(f"tool.uv.{kind}-dependencies") for project in version.projects)
    lines = [line for lines in lists for line in lines or () if isinstance(line, str)]
    return list(map(refuse_folder, lines))
