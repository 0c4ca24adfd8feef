"""An environment of exact versions, which every commit that resolves to them shares."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from faultbook.base.text import count
from faultbook.execution.environments.installing import Installed, describe
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.resolving import LISTS, Origins, project_of
from faultbook.execution.environments.store import finished_folders, name_for, stored
from faultbook.execution.environments.uv import run_uv


def pinned_name(lines: tuple[str, ...], origins: Origins, python: Python) -> str:
    return name_for(f"python{python.minor}", python.version, lines, vars(origins))


def install_pinned(
    lines: tuple[str, ...],
    origins: Origins,
    python: Python,
    cache_dir: Path,
    say: Callable[[str], None],
) -> Installed:
    """Raises `InstallError`."""

    def make(folder: Path) -> None:
        say(f"Installing {count(len(lines), 'package')} for Python {python.minor}.")
        with project_of(lines, origins) as project:
            run_uv(project, "venv", "--no-project", "--python", python.executable, str(folder))
            if lines:
                _link_bytecode(finished_folders(cache_dir, f"python{python.minor}"), folder, lines)
                options = ("--python", str(folder), "--no-deps", "--compile-bytecode")
                run_uv(
                    project,
                    "pip",
                    "install",
                    *options,
                    *(f"--requirements={name}" for name in LISTS),
                )

    name = pinned_name(lines, origins, python)
    made = stored(cache_dir, name, make=make, read=lambda folder: describe(str(folder)))
    return replace(made, is_declared=True)


def _link_bytecode(others: list[Path], folder: Path, lines: tuple[str, ...]) -> None:
    """Take bytecode from other environments: compiling is nine tenths of making one.

    Python checks it against its source's size and time, and compiles whatever differs.
    """
    for line in lines:
        pattern = (
            f"lib/*/site-packages/{line.replace('-', '_').replace('==', '-')}.dist-info/RECORD"
        )
        records = (record for other in others for record in other.glob(pattern))
        if "@" in line or not (record := next(records, None)):
            continue
        theirs = record.parent.parent
        ours = folder.joinpath(*theirs.parts[-3:])
        paths = (row.partition(",")[0] for row in record.read_text("utf-8").splitlines())
        for package in {os.path.dirname(path) for path in paths if path.endswith(".py")}:
            if package and not package.startswith(".."):
                (ours / package / "__pycache__").mkdir(parents=True, exist_ok=True)
                for file in (theirs / package).glob("__pycache__/*.pyc"):
                    with contextlib.suppress(OSError):
                        os.link(file, ours / file.relative_to(theirs))
