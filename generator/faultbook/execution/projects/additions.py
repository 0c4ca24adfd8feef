"""What an environment's `requirements` add to an installed project's own, or override."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from faultbook.base.folders import is_within
from faultbook.execution.environments.installing import Recipe
from faultbook.execution.environments.requirements import (
    files_named,
    included_file,
    package_name,
    read_requirements,
    requirement_lines,
)
from faultbook.execution.environments.resolving import joined_settings
from faultbook.execution.projects.gathering import index_setting

_LOCAL = re.compile(
    r"(?:(?:[\w.-]+ *(?P<extras>\[.*\])? *@ *)?(?:file:(?://)?|(?=[./]))|(?=[^:@]*\.whl$))"
    r"(?P<path>[^\[]+)(?P<later_extras>\[.*\])?"
)


@dataclass(frozen=True)
class Additions:
    lines: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    own: tuple[str, ...] = ()  # the lines for folders of the repository, from its top
    digest: str = ""  # of the files that they name

    @property
    def names(self) -> set[str]:
        return set(filter(None, map(package_name, self.lines)))

    @property
    def overrides(self) -> tuple[str, ...]:
        """Give those that say which version, since they win over the project's."""
        return tuple(
            line
            for line in self.lines
            if package_name(line) and re.search("[<>=~@]", line.partition(";")[0])
        )


def additions_of(recipe: Recipe, repository: Path) -> Additions:
    """Raises `OSError` if a file that they name cannot be read."""
    written = requirement_lines("\n".join(recipe.requirements))
    lines, own, constraints, settings = [], [], [], dict[str, Any]()
    for line, is_constraint in _followed(written, recipe.root, set(), is_constraint=False):
        if option := index_setting(line, lambda path: os.path.abspath(recipe.root / path)):
            settings = joined_settings(settings, option)
        elif is_constraint:
            constraints.append(line)
        elif local := _LOCAL.fullmatch(line):
            path, top = (recipe.root / local["path"]).resolve(), repository.resolve()
            extras = local["extras"] or local["later_extras"] or ""
            if path.is_dir() and path.is_relative_to(top):  # each version has its own
                own.append(f"./{path.relative_to(top).as_posix()}{extras}")
            else:
                lines.append(f"{path}{extras}")
        elif not line.startswith("-"):
            lines.append(line)
    files = (
        file
        for file in files_named(written, recipe.root)
        if file.suffix != ".txt" and (file.suffix == ".whl" or not is_within(file, repository))
    )
    digest = "".join(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    return Additions(tuple(lines), tuple(constraints), settings, tuple(own), digest)


def _followed(
    lines: Iterable[str], folder: Path, seen: set[Path], *, is_constraint: bool
) -> Iterator[tuple[str, bool]]:
    for line in lines:
        if (name := included_file(line)) is None:
            yield re.sub(r"^(-e|--editable)[ =]*|\s+--hash[= ]\S+", "", line), is_constraint
        elif (file := (folder / name).resolve()) not in seen:
            inner, binds = read_requirements(file.read_bytes()), line.startswith(("-c", "--c"))
            yield from _followed(
                inner, file.parent, seen | {file}, is_constraint=is_constraint or binds
            )
