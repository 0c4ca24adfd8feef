"""Making an environment with uv when it is first needed, and keeping it in the cache folder.

This runs outside the sandbox, so all that it is given comes from mkdocs.yml and never a record.
"""

import hashlib
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from faultbook.base.text import clip, count
from faultbook.execution.environments.environment import find_interpreter
from faultbook.execution.environments.packages import distributions_by_import, has_metadata
from faultbook.execution.environments.requirements import files_named, requirement_lines
from faultbook.execution.environments.services import Service
from faultbook.execution.environments.store import name_for, stored
from faultbook.execution.environments.uv import InstallError, hosts_only, run_uv, without_secrets

PYTHON_VERSION = re.compile(r"(?:(?:cpython|pypy|graalpy)[@-]?)?\d+(?:\.\d+){0,2}t?|[<>=~!].*")

_REQUIRES_PYTEST = re.compile(r"pytest *([<>=!~][^;]*)?")
_DESCRIBE = (
    "import json, os, platform, site, sys; print(); print(json.dumps([sys.executable,"
    " os.path.realpath(getattr(sys, '_base_executable', sys.executable)),"
    " platform.python_version(), sys.prefix != sys.base_prefix, site.getsitepackages()]))"
)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One entry of the `environments` option."""

    name: str = "default"
    python: str | None = None  # a version, an interpreter or a virtual environment
    requirements: tuple[str, ...] = ()  # lines, as in requirements.txt
    groups: tuple[str, ...] | None = None  # of a project that is installed; None for its tests'
    variables: tuple[tuple[str, str], ...] = ()
    services: tuple[Service, ...] = ()
    loopback: bool = False
    root: Path = Path()  # the folder of mkdocs.yml, where the paths in those lines start


@dataclass(frozen=True)
class Installed:
    python: str  # the interpreter's path
    base_python: str  # that of the interpreter behind a virtual environment
    version: str
    packages: tuple[str, ...]  # each `name==version`, sorted
    is_virtual: bool
    package_folders: tuple[str, ...]
    is_declared: bool = False  # whether it has only what its `requirements` brought

    @property
    def has_pytest(self) -> bool:
        return any(package.startswith("pytest==") for package in self.packages)

    def packages_for(self, imports: Set[str]) -> list[str]:
        """List those that runs with these imports could need. The others are nobody's business."""
        owners = distributions_by_import(self.package_folders)
        found = (owners.get(name, {}) for name in imports - {"faultbook"})
        # Where several share a namespace, the log does not tell which of them was used.
        used = {name for names in found if len(names) == 1 for name in names}
        return [p for p in self.packages if self.is_declared or p.partition("==")[0] in used]


def install(
    recipe: Recipe, cache_dir: Path, *, with_pytest: bool, say: Callable[[str], None]
) -> Installed:
    """Give the recipe's environment, and make it if no process has. Raises `InstallError`."""
    try:
        base = _base_of(recipe)
        if base and not recipe.requirements and (base.has_pytest or not with_pytest):
            return base
        lines = list(recipe.requirements)
        if with_pytest and not any(map(_REQUIRES_PYTEST.fullmatch, lines)):
            lines.append("pytest")
        made = stored(
            cache_dir,
            _folder_name(recipe, base, lines),
            make=lambda folder: _made_aloud(folder, recipe, base, lines, say),
            read=lambda folder: describe(str(folder)),
        )
        return replace(made, is_declared=not (base and _keeps_packages(recipe, base)))
    except (InstallError, OSError) as error:
        cause = without_secrets(str(error), cache_dir, recipe.root)
        raise InstallError(f"the environment `{recipe.name}` cannot be made: {cause}") from error


def _base_of(recipe: Recipe) -> Installed | None:
    """Describe the interpreter that the recipe names. For a version, uv will find one."""
    python = recipe.python or sys.executable
    return None if PYTHON_VERSION.fullmatch(python) else describe_named(python)


def describe_named(python: str) -> Installed:
    """Describe an interpreter that the user named. Raises `InstallError` if it is none."""
    if base := describe(python):
        return base
    name = os.path.basename(python)
    raise InstallError(f"`{name}` is not a version, an interpreter or a virtual environment")


def describe(python: str) -> Installed | None:
    if (found := find_interpreter(python)) is None:
        return None
    try:
        done = subprocess.run(
            [found, "-I", "-c", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True
        )
        executable, base, version, is_virtual, folders = json.loads(done.stdout.splitlines()[-1])
    except (OSError, IndexError, ValueError):
        return None
    # The first folder shadows the others.
    distributions = importlib.metadata.distributions(path=folders[::-1])
    versions = {
        canonicalize_name(metadata["Name"]): metadata["Version"]
        for metadata in (each.metadata for each in distributions if has_metadata(each))
        if "Name" in metadata
    }
    packages = tuple(f"{name}=={versions[name]}" for name in sorted(versions))
    return Installed(executable, base, version, packages, is_virtual, tuple(folders))


def _keeps_packages(recipe: Recipe, base: Installed) -> bool:
    """Say whether the lines add to what the interpreter has, or start from nothing."""
    return not recipe.requirements or (recipe.python is not None and base.is_virtual)


def _folder_name(recipe: Recipe, base: Installed | None, lines: list[str]) -> str:
    """Name the folder for all that it is made from, so that any change makes another."""
    python = [os.path.realpath(base.python), base.version] if base else recipe.python
    kept = base.packages if base and _keeps_packages(recipe, base) else None
    files = files_named(requirement_lines("\n".join(lines)), recipe.root)
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return name_for(recipe.name, python, kept, lines, digests)


def _made_aloud(
    folder: Path,
    recipe: Recipe,
    base: Installed | None,
    lines: list[str],
    say: Callable[[str], None],
) -> None:
    wanted = clip(hosts_only(", ".join(lines)) or "empty", 100)
    say(f"Making the environment `{recipe.name}`: {wanted}")
    started = time.monotonic()
    made = _make(folder, recipe, base, lines)
    say(
        f"Made the environment `{recipe.name}` in {time.monotonic() - started:.0f} s: "
        f"Python {made.version}, {count(len(made.packages), 'package')}."
    )


def _make(folder: Path, recipe: Recipe, base: Installed | None, lines: list[str]) -> Installed:
    kept = base if base and _keeps_packages(recipe, base) else None
    sees_system = kept and (not kept.is_virtual or _sees_system_packages(kept))
    python = base.python if base else str(recipe.python)
    flags = ["--system-site-packages"] if sees_system else []
    run_uv(recipe.root, "venv", "--no-project", "--python", python, *flags, str(folder))
    if kept and kept.is_virtual:
        # A copy, since the user's own must not change, and the sandbox reads one environment.
        target = _started(folder).package_folders[0]
        shutil.copytree(kept.package_folders[0], target, symlinks=True, dirs_exist_ok=True)
    if lines:
        # Runs can write no bytecode, and cannot read the source of an editable install.
        options = ("--python", str(folder), "--compile-bytecode", "--no-editable")
        run_uv(recipe.root, "pip", "install", *options, "-r", "-", stdin="\n".join(lines))
    return _started(folder)


def _sees_system_packages(venv: Installed) -> bool:
    prefix = Path(venv.python).parent.parent
    return not all(Path(folder).is_relative_to(prefix) for folder in venv.package_folders)


def _started(folder: Path) -> Installed:
    if (installed := describe(str(folder))) is None:
        raise InstallError("its interpreter does not start")
    return installed
