"""Making an environment with uv when it is first needed, and keeping it in the cache folder.

This runs outside the sandbox, so all that it is given comes from mkdocs.yml and never a record.
"""

import contextlib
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

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import make_cache_folder
from faultbook.base.redaction import without_credentials
from faultbook.base.text import clip, count
from faultbook.execution.environments.environment import find_interpreter
from faultbook.execution.environments.packages import distributions_by_import, has_metadata
from faultbook.execution.environments.requirements import files_named, requirement_lines

PYTHON_VERSION = re.compile(r"(?:(?:cpython|pypy|graalpy)[@-]?)?\d+(?:\.\d+){0,2}t?|[<>=~!].*")

_REQUIRES_PYTEST = re.compile(r"pytest *([<>=!~][^;]*)?")
_FOLDER = "environments"
_FINISHED = "faultbook-finished"  # written last, and touched at each use
_KEPT_UNUSED_SECONDS = 14 * 24 * 3600
_DESCRIBE = (
    "import json, platform, site, sys; print(); print(json.dumps([sys.executable,"
    " platform.python_version(), sys.prefix != sys.base_prefix, site.getsitepackages()]))"
)


class InstallError(FaultbookError):
    """An environment cannot be made. The message may be published, so it names no folder."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One entry of the `environments` option."""

    name: str = "default"
    python: str | None = None  # a version, an interpreter or a virtual environment
    requirements: tuple[str, ...] = ()  # lines, as in requirements.txt
    loopback: bool = False
    root: Path = Path()  # the folder of mkdocs.yml, where the paths in those lines start


@dataclass(frozen=True)
class Installed:
    python: str  # the interpreter's path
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
        folder = cache_dir.absolute() / _FOLDER / _folder_name(recipe, base, lines)
        made = _finished(folder) or _make_once(folder, recipe, base, lines, say)
        return replace(made, is_declared=not (base and _keeps_packages(recipe, base)))
    except (InstallError, OSError) as error:
        cause = _without_secrets(str(error), cache_dir, recipe.root)
        raise InstallError(f"the environment `{recipe.name}` cannot be made: {cause}") from error


def _base_of(recipe: Recipe) -> Installed | None:
    """Describe the interpreter that the recipe names. For a version, uv will find one."""
    python = recipe.python or sys.executable
    if PYTHON_VERSION.fullmatch(python):
        return None
    if base := _describe(python):
        return base
    name = os.path.basename(python)
    raise InstallError(f"`{name}` is not a version, an interpreter or a virtual environment")


def _describe(python: str) -> Installed | None:
    if (found := find_interpreter(python)) is None:
        return None
    try:
        done = subprocess.run(
            [found, "-I", "-c", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True
        )
        executable, version, is_virtual, folders = json.loads(done.stdout.splitlines()[-1])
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
    return Installed(executable, version, packages, is_virtual, tuple(folders))


def _keeps_packages(recipe: Recipe, base: Installed) -> bool:
    """Say whether the lines add to what the interpreter has, or start from nothing."""
    return not recipe.requirements or (recipe.python is not None and base.is_virtual)


def _folder_name(recipe: Recipe, base: Installed | None, lines: list[str]) -> str:
    """Name the folder for all that it is made from, so that any change makes another."""
    python = [os.path.realpath(base.python), base.version] if base else recipe.python
    kept = base.packages if base and _keeps_packages(recipe, base) else None
    files = files_named(requirement_lines("\n".join(lines)), recipe.root)
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    digest = hashlib.sha256(json.dumps([python, kept, lines, digests]).encode())
    return f"{recipe.name}-{digest.hexdigest()[:16]}"


def _finished(folder: Path) -> Installed | None:
    """Describe a whole environment that still starts. One restored on another machine may not."""
    if not (folder / _FINISHED).exists():
        return None
    with contextlib.suppress(OSError):
        os.utime(folder / _FINISHED)
    return _describe(str(folder))


def _make_once(
    folder: Path,
    recipe: Recipe,
    base: Installed | None,
    lines: list[str],
    say: Callable[[str], None],
) -> Installed:
    from filelock import FileLock  # slow to import, and most commands make nothing

    make_cache_folder(folder.parent.parent)
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.parent / f"{recipe.name}.lock"):
        if made := _finished(folder):  # by the process that we waited for
            return made
        wanted = clip(_hosts_only(", ".join(lines)) or "empty", 100)
        say(f"Making the environment `{recipe.name}`: {wanted}")
        started = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        try:
            made = _make(folder, recipe, base, lines)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / _FINISHED).touch()
    _remove_unused(folder.parent)
    say(
        f"Made the environment `{recipe.name}` in {time.monotonic() - started:.0f} s: "
        f"Python {made.version}, {count(len(made.packages), 'package')}."
    )
    return made


def _make(folder: Path, recipe: Recipe, base: Installed | None, lines: list[str]) -> Installed:
    kept = base if base and _keeps_packages(recipe, base) else None
    sees_system = kept and (not kept.is_virtual or _sees_system_packages(kept))
    python = base.python if base else str(recipe.python)
    flags = ["--system-site-packages"] if sees_system else []
    _uv(recipe, "venv", "--no-project", "--python", python, *flags, str(folder))
    if kept and kept.is_virtual:
        # A copy, since the user's own must not change, and the sandbox reads one environment.
        target = _started(folder).package_folders[0]
        shutil.copytree(kept.package_folders[0], target, symlinks=True, dirs_exist_ok=True)
    if lines:
        # Runs can write no bytecode, and cannot read the source of an editable install.
        options = ("--python", str(folder), "--compile-bytecode", "--no-editable")
        _uv(recipe, "pip", "install", *options, "-r", "-", stdin="\n".join(lines))
    return _started(folder)


def _sees_system_packages(venv: Installed) -> bool:
    prefix = Path(venv.python).parent.parent
    return not all(Path(folder).is_relative_to(prefix) for folder in venv.package_folders)


def _started(folder: Path) -> Installed:
    if (installed := _describe(str(folder))) is None:
        raise InstallError("its interpreter does not start")
    return installed


def _uv(recipe: Recipe, *arguments: str, stdin: str = "") -> None:
    from uv import find_uv_bin

    # uv looks on PATH, where pyenv shows only the versions that are switched on.
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    path = [*os.get_exec_path(), *map(str, sorted(pyenv.glob("versions/*/bin"), reverse=True))]
    done = subprocess.run(
        [find_uv_bin(), "--quiet", "--color", "never", *arguments],
        cwd=recipe.root,
        env=os.environ | {"PATH": os.pathsep.join(path), "UV_NO_WRAP": "1"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        said = re.sub(r"\s*\n\s*cause: ", ": ", done.stderr.strip().removeprefix("error: "))
        raise InstallError(" ".join(said.replace(" in `-` at position 0", "").split()))


def _remove_unused(environments: Path) -> None:
    for mark in environments.glob(f"*/{_FINISHED}"):
        with contextlib.suppress(OSError):
            if time.time() - mark.stat().st_mtime > _KEPT_UNUSED_SECONDS:
                mark.unlink()
                shutil.rmtree(mark.parent)


def _without_secrets(message: str, cache_dir: Path, root: Path) -> str:
    """Take out this machine's folders, and all of a URL that could be a credential."""
    for folder, name in ((cache_dir, "CACHE/"), (root, ""), (Path.home(), "~/")):
        if len(folder.resolve().parts) > 1:
            message = message.replace(f"{folder.resolve()}{os.sep}", name)
    return clip(_hosts_only(message), 600)


def _hosts_only(text: str) -> str:
    """Cut each URL down to its host and its archive's name: an index's token may be any part."""

    def cut(url: re.Match[str]) -> str:
        address = without_credentials(url[0])[3:]
        host = re.split("[/?#]", re.sub("^[^/?#]*@", "", address))[0]
        archive = re.search(
            r"/[\w.+-]+\.(whl|tar\.gz|zip)(?![\w./-])", re.split("[?#]", address)[0]
        )
        return f"://{host}/…{archive[0] if archive else ''}"

    return re.sub(r"://[^\s`]*[^\s`).,:]", cut, text)
