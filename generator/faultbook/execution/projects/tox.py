"""What tox would install to run the tests under one Python."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from faultbook.execution.environments.requirements import requirement_lines
from faultbook.execution.projects.declarations import Project

_CONDITION = re.compile(r"([\w!,{}.-]+(?:, *[\w!{}.-]+)*) *:(?:\s+|$)(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_ROOT = re.compile(r"\{tox(inidir|_root)\}")


class ToxNeeds(NamedTuple):
    lines: list[str]
    groups: list[str]  # extras too


def tox_needs(project: Project, minor: str) -> ToxNeeds:
    table = project.toml("tox.toml") or project.setting("tool.tox") or {}
    if base := table.get("env_run_base"):
        groups = [*_words(base.get("extras")), *_words(base.get("dependency_groups"))]
        return ToxNeeds(_plain(_words(base.get("deps"))), groups)
    sections = {name: dict(section) for name, section in project.ini("tox.ini").items()}

    def setting(name: str, factors: set[str], within: tuple[str, ...] = ("testenv",)) -> list[str]:
        lines = []
        for line in _applying(
            requirement_lines(sections.get(within[-1], {}).get(name, "")), factors
        ):
            if not (other := _REFERENCE.fullmatch(line)):
                lines.append(line)
            elif other[1] not in within:
                lines += setting(other[2], factors, (*within, other[1]))
        return lines

    # The last environment for this Python has the newest of each release, unless it has none.
    own = {f"py{minor.replace('.', '')}", f"py{minor}", minor, "py3", "py"}
    written = sections.get("tox", {})
    names = _expanded(written.get("envlist") or written.get("env_list") or "")
    every = [set(name.split("-")) for name in names]
    pythons = [each for each in every if any(re.fullmatch(r"(py)?[\d.]+", f) for f in each)]
    listed = [each for each in every if each & own] or [_without_python(e) | own for e in pythons]
    released = (
        f for f in reversed(listed) if not any("://" in line for line in setting("deps", f))
    )
    factors = next(released, own)
    named = " ".join([*setting("extras", factors), *setting("dependency_groups", factors)])
    return ToxNeeds(_plain(setting("deps", factors)), re.findall(r"[\w.-]+", named))


def _without_python(factors: set[str]) -> set[str]:
    return {factor for factor in factors if not re.fullmatch(r"(py)*[\d.]*", factor)}


def _applying(lines: list[str], factors: set[str]) -> Iterator[str]:
    for line in lines:
        if not (conditional := _CONDITION.fullmatch(line)):
            yield line
        elif any(
            all((f.lstrip("!") in factors) != f.startswith("!") for f in choice.split("-"))
            for choice in _expanded(conditional[1])
        ):
            yield from filter(None, [conditional[2]])


def _expanded(text: str) -> list[str]:
    """Multiply out a list such as `py{38,39}-dj{3,4}, docs`."""
    names: list[str] = []
    for written in re.findall(r"(?:\{[^}]*\}|[^\s,{])+", text):
        parts = re.split(r"\{([^}]*)\}", written)
        choices = (re.split(r"\s*,\s*", part.strip()) for part in parts)
        names += map("".join, itertools.product(*choices))
    return names


def _plain(lines: list[str]) -> list[str]:
    """Drop the lines that need more of tox's substitutions."""
    return [line for line in (_ROOT.sub(".", line) for line in lines) if "{" not in line]


def _words(value: Any) -> list[str]:
    return [each for each in value or () if isinstance(each, str)]
