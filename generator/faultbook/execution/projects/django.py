"""Finding how a Django project gives its tests their settings, where pytest is not told."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from faultbook.execution.projects.declarations import Project
from faultbook.repositories.pytest_config import is_config, settings_in

VARIABLE = "DJANGO_SETTINGS_MODULE"

_NAMES_SETTINGS = re.compile(
    rb"""(?:DJANGO_SETTINGS_MODULE["']?\]? *[=:,] *|--(?:settings|ds)[= ])"""
    rb"""["']?(?:\{env:\w+:)?([\w.]+)"""
)
_SETS_UP = re.compile(rf"{VARIABLE}|settings\.configure\(|django\.setup\(".encode())
_RUNS_COMMANDS = re.compile(
    r"tox\.(ini|toml)|pyproject\.toml|Makefile|[Jj]ustfile|noxfile\.py|[^/]*\.sh|\.travis\.yml"
    r"|\.github/workflows/.*"
)
_SCRIPT = re.compile(r"(tests?/)?run_?tests\.py")
_USUAL_SETTINGS = ("tests.settings", "tests.test_settings", "test_settings")


class DjangoSetup(NamedTuple):
    settings: str | None = None  # the module
    folder: str | None = None  # from which that is imported
    script: str | None = None  # or else what configures it


def django_setup(project: Project, packages: Collection[str]) -> DjangoSetup | None:
    """Give None if pytest-django has no work here. `packages` are the names that it asks for."""
    tree, start = project.tree, "" if project.folder == "." else f"{project.folder}/"
    names = [path.removeprefix(start) for path in tree.files if path.startswith(start)]
    configs = (settings_in(tree, path) for path in tree.files if is_config(tree, path))
    if any(re.search(f"(?i){VARIABLE}|--ds", str(settings)) for settings in configs):
        return DjangoSetup()
    if any(_SETS_UP.search(project.read(n)) for n in names if n.endswith("conftest.py")):
        return None
    for name in filter(_SCRIPT.fullmatch, names):
        if b"django" in (source := project.read(name)) and b"pytest" not in source:
            return DjangoSetup(script=project.path(name))
    if not any(name.startswith(("django", "pytest-django")) for name in packages):
        return None
    commands = (project.read(name) for name in reversed(names) if _RUNS_COMMANDS.fullmatch(name))
    named = (module.decode() for text in commands for module in _NAMES_SETTINGS.findall(text))
    if setup := next(_among(project, named), None):
        return setup
    scripts = [name for name in names if re.fullmatch(r"([^/]+/){0,2}manage\.py", name)]
    own = [name for name in scripts if not re.match("(example|demo|sample|sandbox|doc)", name)]
    if setup := None if "manage.py" in own else next(_among(project, iter(_USUAL_SETTINGS)), None):
        return setup
    return DjangoSetup(script=project.path(min(own, key=len))) if own else None


def _among(project: Project, modules: Iterator[str]) -> Iterator[DjangoSetup]:
    for module in modules:
        for folder in (".", "src", "tests"):
            stem = f"{folder}/{module.replace('.', '/')}"
            if project.has(f"{stem}.py") or project.has(f"{stem}/__init__.py"):
                yield DjangoSetup(module, project.path(folder))
