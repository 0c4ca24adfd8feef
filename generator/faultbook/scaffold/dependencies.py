"""Find what a project says that its code and its tests need, without running any of it."""

import ast
import configparser
import contextlib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from faultbook.base.errors import FaultbookError
from faultbook.execution.environments.requirements import (
    included_file,
    read_requirements,
    requirement_lines,
)

_TEST_NAMES = ("test", "tests", "testing")
_DEVELOPMENT_NAMES = ("dev", "develop", "development")
_FILE_NAMES = (
    *("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "{}_requirements.txt"),
    *("requirements/{}.txt", "{}/requirements.txt"),
)
# A list for development holds these too. They are slow to install, and no test imports them.
_TOOLS = re.compile(
    r"(sphinx|mkdocs|flake8|types-|tox).*|.*-(typing|stubs)|mkautodoc|furo|black|isort|ruff|pylint"
    r"|mypy|pyright|pre-commit|nox|twine|build|asv|bump2?version|towncrier|ipython|ipdb|jupyter"
)
_OWN_FOLDER = re.compile(r"(?:(?:-e|--editable)[ =]*)?\./?(\[.*\])?")
_LOCAL_FOLDER = re.compile(r"(?:(?:-e|--editable)[ =]*)?(\.\.?/.+)")


@dataclass
class Project:
    """What pyproject.toml, setup.cfg and setup.py declare, in one form."""

    root: Path
    settings: dict[str, Any]  # all of pyproject.toml
    name: str | None = None
    pythons: str = ""  # a version specifier
    dependencies: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, list[Any]] = field(default_factory=dict)
    package_folder: str | None = None

    def setting(self, dotted_key: str) -> Any:
        value: Any = self.settings
        for key in dotted_key.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


def read_project(root: Path) -> Project:
    project = Project(root, read_toml(root / "pyproject.toml"))
    for source in (_from_setup_py(root), _from_setup_cfg(root), _from_poetry(project)):
        _take(project, source)
    _take(
        project,
        {
            "name": project.setting("project.name"),
            "python_requires": project.setting("project.requires-python"),
            "install_requires": project.setting("project.dependencies"),
            "extras_require": project.setting("project.optional-dependencies"),
            "package_dir": project.setting("tool.setuptools.package-dir"),
        },
    )
    project.groups = {
        "dev": project.setting("tool.uv.dev-dependencies") or [],
        **(project.setting("tool.pdm.dev-dependencies") or {}),
        **(project.setting("dependency-groups") or {}),
    }
    return project


def requirements_for_tests(project: Project, casebook: Path) -> list[str]:
    """List the dependencies, and what tests need or else what development does.

    The project itself is never among them. Paths start at the casebook.
    """
    expansion = _Expansion(project, casebook)
    lines = list(expansion.of(project.dependencies, project.root))
    tests = list(expansion.named(_TEST_NAMES)) or list(expansion.of(_from_tox(project.root)))
    if not tests:
        expansion.drops_tools = True
        tests = list(expansion.named(_DEVELOPMENT_NAMES))
    if not lines or not tests:
        expansion.drops_tools = True
        lines += expansion.of(["-r requirements.txt"])
    lines += tests
    return list(
        dict.fromkeys(lines if "pytest" in map(package_name, lines) else [*lines, "pytest"])
    )


def package_name(line: str) -> str | None:
    try:
        return canonicalize_name(Requirement(line).name)
    except InvalidRequirement:
        return None


def read_ini(file: Path) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(file, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise FaultbookError(f"{file}: {error}") from error
    return parser


class _Expansion:
    """Follows extras, groups and files to plain lines. Each is followed once."""

    def __init__(self, project: Project, casebook: Path) -> None:
        self.project = project
        self.casebook = casebook
        self.drops_tools = False
        self._followed: set[object] = set()

    def named(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            yield from self._extra(name)
            yield from self._group(name)
            yield from self.of(f"-r {pattern.format(name)}" for pattern in _FILE_NAMES)

    def of(self, lines: Iterable[str], folder: Path | None = None) -> Iterator[str]:
        for line in lines:
            line = re.sub(r"\s+--hash[= ]\S+", "", line).strip()
            if file := included_file(line, folder or self.project.root):
                yield from self._file(file, is_constraint=line.startswith(("-c", "--c")))
            elif (extras := self._own_extras(line)) is not None:
                for extra in extras:
                    yield from self._extra(extra)
            elif local := _LOCAL_FOLDER.fullmatch(line):
                yield self._relative(self.project.root / local[1])
            elif not (self.drops_tools and _TOOLS.fullmatch(package_name(line) or "")):
                yield line

    def _file(self, file: Path, *, is_constraint: bool) -> Iterator[str]:
        if file.is_file() and self._is_new(file.resolve()):
            if is_constraint:
                yield f"-c {self._relative(file)}"
            else:
                yield from self.of(read_requirements(file), file.parent)

    def _extra(self, name: str) -> Iterator[str]:
        if self._is_new(("extra", canonicalize_name(name))):
            yield from self.of(_under(name, self.project.extras))

    def _group(self, name: str) -> Iterator[str]:
        if self._is_new(("group", canonicalize_name(name))):
            for item in _under(name, self.project.groups):
                is_line = isinstance(item, str)
                yield from (
                    self.of([item]) if is_line else self._group(item.get("include-group", ""))
                )

    def _own_extras(self, line: str) -> list[str] | None:
        """Name the extras that a line asks of the project itself, if it does ask for it."""
        if own := _OWN_FOLDER.fullmatch(line):
            return re.findall(r"[\w.-]+", own[1] or "")
        if self.project.name and package_name(line) == canonicalize_name(self.project.name):
            return sorted(Requirement(line).extras)
        return None

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._followed
        self._followed.add(key)
        return is_new

    def _relative(self, path: Path) -> str:
        relative = Path(os.path.relpath(path, self.casebook.resolve())).as_posix()
        return relative if relative.startswith("../") else f"./{relative}"


def _under(name: str, lists: dict[str, list[Any]]) -> list[Any]:
    wanted = canonicalize_name(name)
    return [item for key in lists if canonicalize_name(key) == wanted for item in lists[key]]


def _take(project: Project, declared: dict[str, Any]) -> None:
    """Take what one file declares, under the names that setuptools gives it."""
    project.name = declared.get("name") or project.name
    project.pythons = declared.get("python_requires") or project.pythons
    project.dependencies = _lines(declared.get("install_requires")) or project.dependencies
    project.package_folder = (declared.get("package_dir") or {}).get("", project.package_folder)
    extras = {"tests": declared.get("tests_require"), **(declared.get("extras_require") or {})}
    project.extras |= {name: _lines(lines) for name, lines in extras.items() if lines}


def _lines(declared: Any) -> list[str]:
    if isinstance(declared, str) and declared.startswith("file:"):
        return [f"-r {name.strip()}" for name in declared.removeprefix("file:").split(",")]
    return requirement_lines(declared if isinstance(declared, str) else "\n".join(declared or ()))


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise FaultbookError(f"{file}: {error}") from error


def _from_setup_py(root: Path) -> dict[str, Any]:
    """Read the keywords that are literals, or names given to literals."""
    try:
        nodes = list(ast.walk(ast.parse((root / "setup.py").read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return {}
    assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    declared = {}
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("setup"):
            for keyword in call.keywords:
                with contextlib.suppress(ValueError, TypeError):
                    value = assigned.get(ast.unparse(keyword.value), keyword.value)
                    declared[keyword.arg or ""] = ast.literal_eval(value)
    return declared


def _from_setup_cfg(root: Path) -> dict[str, Any]:
    parser = read_ini(root / "setup.cfg")
    sections = {name: dict(parser[name]) for name in parser.sections()}
    folder = re.search(r"(?m)^=\s*(\S+)", parser.get("options", "package_dir", fallback=""))
    return sections.get("options", {}) | {
        "name": sections.get("metadata", {}).get("name"),
        "extras_require": sections.get("options.extras_require"),
        "package_dir": folder and {"": folder[1]},
    }


def _from_poetry(project: Project) -> dict[str, Any]:
    groups = project.setting("tool.poetry.group") or {}
    tables = {name: group.get("dependencies") for name, group in groups.items()}
    tables.setdefault("dev", project.setting("tool.poetry.dev-dependencies"))
    folders = [each.get("from") for each in project.setting("tool.poetry.packages") or ()]
    return {
        "name": project.setting("tool.poetry.name"),
        "install_requires": _poetry_lines(project.setting("tool.poetry.dependencies")),
        "extras_require": {name: _poetry_lines(table) for name, table in tables.items()},
        "package_dir": {"": folders[0]} if folders else None,
    }


def _poetry_lines(table: dict[str, Any] | None) -> list[str]:
    lines = []
    for name, wanted in (table or {}).items():
        wanted = wanted[-1] if isinstance(wanted, list) else wanted
        details = wanted if isinstance(wanted, dict) else {"version": wanted}
        if "path" in details:
            lines.append(f"./{details['path']}")
        elif name != "python" and "version" in details:
            extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
            marker = f"; {details['markers']}" if "markers" in details else ""
            lines.append(f"{name}{extras}{_poetry_specifier(details['version'])}{marker}")
    return lines


def _poetry_specifier(constraint: str) -> str:
    """Translate Poetry's `^1.2`, `~1.2` and bare versions. Alternatives allow any version."""
    if found := re.fullmatch(r"([\^~]) *(\d+(?:\.\d+)*)(\S*)", constraint):
        parts = found[2].split(".")
        first_significant = next((i for i, part in enumerate(parts) if int(part)), len(parts) - 1)
        held = parts[: first_significant + 1] if found[1] == "^" else parts[:2]
        return f">={found[2]}{found[3]},=={'.'.join(held)}.*"
    if constraint == "*" or "|" in constraint:
        return ""
    return f"=={constraint}" if constraint[:1].isdigit() else constraint


def _from_tox(root: Path) -> list[str]:
    """Read the lines that hold for every tox environment."""
    tox = read_ini(root / "tox.ini")
    lines = requirement_lines(tox.get("testenv", "deps", fallback="").replace("{toxinidir}/", ""))
    extras = re.findall(r"(?m)^[\w.-]+$", tox.get("testenv", "extras", fallback=""))
    plain = [line for line in lines if not re.match(r"[\w!,{}.-]+: |.*\{", line)]
    return [*plain, *([f".[{','.join(extras)}]"] if extras else [])]
