"""From what a version asks for to exact versions: its lock's, or else those of a given day."""

import contextlib
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from packaging.utils import canonicalize_version

from faultbook.base.text import clip
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.requirements import package_name
from faultbook.execution.environments.store import name_for, stored
from faultbook.execution.environments.uv import InstallError, run_uv

LISTS = ("pyproject.toml", "nameless.txt")  # that `project_of` writes

_RESULT = "resolved.json"
_UNDATED = re.compile(r"`([^`]+?)-\d[^`]*` is missing an upload date")
_TOO_LATE = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`")
_SEEN_ONLINE: set[str] = set()  # the packages whose pages this process has had uv fetch


@dataclass(frozen=True, kw_only=True)
class Origins:
    """Where packages come from, in uv's terms."""

    settings: Mapping[str, Any] = field(default_factory=dict)  # as in uv.toml
    sources: Mapping[str, Any] = field(default_factory=dict)  # as `tool.uv.sources`
    wheels: Mapping[str, bytes] = field(default_factory=dict)  # that the repository holds, by path
    digest: str = ""  # of any other files that are installed

    def only_for(self, lines: Iterable[str]) -> "Origins":
        """Leave out the wheels that nothing leads to, as those among a project's test data."""
        indexes = (index["url"] for index in self.settings.get("index", ()))
        starts = tuple(
            f"{f}/".removeprefix("./") for f in (*self.settings.get("find-links", ()), *indexes)
        )
        named = {line.partition("{root}/")[2] for line in lines}
        wheels = {p: data for p, data in self.wheels.items() if p in named or p.startswith(starts)}
        return replace(self, wheels=wheels)


def joined_settings(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Join tables of uv's settings. Lists add up, and of other values the first counts."""

    def name(entry: Any) -> Any:
        return entry.get("name", entry) if isinstance(entry, dict) else entry

    joined: dict[str, Any] = {}
    for key, value in (item for table in tables for item in table.items() if item[1] != []):
        if isinstance(value, list):
            taken = list(map(name, joined.get(key, ())))
            joined[key] = [*joined.get(key, ()), *(e for e in value if name(e) not in taken)]
        else:
            joined.setdefault(key, value)
    return joined


@dataclass(frozen=True, kw_only=True)
class Demands:
    lines: tuple[str, ...]  # as in requirements.txt, where `{root}` stands for the tree's top
    day: date
    origins: Origins
    pins: Mapping[str, str] = field(default_factory=dict)  # each locked package's version
    preferred: tuple[str, ...] = ()  # versions to take if nothing speaks against them
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()  # the repository's own packages, which no index may supply


class Resolution(msgspec.Struct, frozen=True):
    lines: tuple[str, ...]  # each `name==version`, or `name @ URL`
    notes: tuple[str, ...] = ()  # where it is not what was asked for


def resolve(demands: Demands, python: Python, cache_dir: Path) -> Resolution:
    """Ask uv, or remember its answer. Raises `InstallError`."""
    if not demands.lines:
        return Resolution(())

    def make(folder: Path) -> None:
        folder.mkdir()
        (folder / _RESULT).write_bytes(msgspec.json.encode(_resolve(demands, python)))

    def read(folder: Path) -> Resolution | None:
        with contextlib.suppress(OSError, ValueError):
            return msgspec.json.decode((folder / _RESULT).read_bytes(), type=Resolution)
        return None

    name = name_for(
        "resolution", vars(demands) | {"origins": vars(demands.origins)}, python.version
    )
    return stored(cache_dir, name, make=make, read=read)


@contextlib.contextmanager
def project_of(lines: tuple[str, ...], origins: Origins) -> Iterator[Path]:
    """Make a folder in which uv finds these requirements, and none of a project's code."""
    with tempfile.TemporaryDirectory(prefix="faultbook-uv-") as scratch:
        folder, named = Path(scratch).resolve(), set(map(package_name, lines))
        sources = {name: source for name, source in origins.sources.items() if name in named}
        lines = tuple(line.replace("{root}", folder.as_uri()) for line in lines)
        listed = list(filter(package_name, lines))
        project = {"name": "this-version", "version": "0", "dependencies": listed}
        settings = {**origins.settings, "sources": sources, "workspace": {}}
        document = tomli_w.dumps({"project": project, "tool": {"uv": settings}})
        nameless = "\n".join(line for line in lines if line not in listed)
        ours = dict(zip(LISTS, (document.encode(), nameless.encode()), strict=True))
        for path, content in {**origins.wheels, **ours}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        try:
            yield folder
        except InstallError as error:
            error.args = (str(error).replace(f"{folder}/", ""),)
            raise


def _resolve(demands: Demands, python: Python) -> Resolution:
    """Hold to the pins, or else only prefer them: a lock may be older than its project."""
    try:
        lines, undated = _as_of_the_day(demands, python, is_strict=True)
    except InstallError as error:
        if error.may_pass or not demands.pins:
            raise
        lines, undated = _as_of_the_day(demands, python, is_strict=False)
    versions = dict(line.partition("==")[::2] for line in lines)
    moved = [
        f"{name} {versions[name]} for {pin}"
        for name, pin in demands.pins.items()
        if canonicalize_version(versions.get(name) or pin) != canonicalize_version(pin)
    ]
    notes = []
    if moved:
        notes += [f"its pins cannot all be met, so it has {clip(', '.join(moved), 200)}"]
    if undated:
        names = clip(", ".join(sorted(undated)), 200)
        notes += [
            f"the index has no dates for {names}, or no release that old, so it has the newest"
        ]
    return Resolution(lines, tuple(notes))


def _as_of_the_day(
    demands: Demands, python: Python, *, is_strict: bool
) -> tuple[tuple[str, ...], set[str]]:
    """Resolve, and name the packages for which the day had to be given up."""
    undated: set[str] = set()
    while True:
        try:
            return _compile(demands, python, undated, is_strict=is_strict), undated
        except InstallError as error:
            said = error.__notes__[0]
            # Some packages have lost their old releases.
            gone = (n for n in _TOO_LATE.findall(said) if f"no versions of {n} " in said)
            found = {package_name(name) or "" for name in (*_UNDATED.findall(said), *gone)}
            if found <= undated:
                raise
            undated |= found


def _compile(
    demands: Demands, python: Python, undated: set[str], *, is_strict: bool
) -> tuple[str, ...]:
    pins = [f"{name}=={version}" for name, version in demands.pins.items()]
    files = {
        "--constraints": [*demands.constraints, *pins * is_strict],
        "--overrides": demands.overrides,
        "--excludes": demands.excluded,
        "--output-file": [*pins, *demands.preferred],  # uv prefers these
    }
    command = ["pip", "compile", *LISTS, "--no-header", "--no-annotate"]
    command += ["--python", python.executable]
    if demands.day < date.today():
        command += [f"--exclude-newer={demands.day + timedelta(1)}T00:00:00Z"]
        free = [*undated, *demands.pins] if is_strict else undated
        command += [f"--exclude-newer-package={name}=false" for name in free]
    with project_of(demands.lines, demands.origins) as folder:

        def attempt(*flags: str) -> tuple[str, ...]:
            for flag, lines in files.items():
                (folder / f"{flag[2:]}.txt").write_text("\n".join(lines), "utf-8")
            named = (f"{flag}={flag[2:]}.txt" for flag, lines in files.items() if lines)
            listed = run_uv(folder, *command, *named, *flags).stdout
            return tuple(listed.replace(folder.as_uri(), "{root}").splitlines())

        # A range of commits asks for the same pages again and again, which took five times as long.
        if _SEEN_ONLINE.issuperset(_names(demands.lines)):
            with contextlib.suppress(InstallError):
                if _SEEN_ONLINE.issuperset(_names(lines := attempt("--offline"))):
                    return lines
        lines = attempt()
    _SEEN_ONLINE.update(_names([*demands.lines, *lines]))
    return lines


def _names(lines: Iterable[str]) -> set[str]:
    return {package_name(line) or line for line in lines}
