"""Work out the `repos` and `environments` entries for a checkout."""

import contextlib
import importlib.metadata
import itertools
import os
import platform
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from faultbook.config.options import Options
from faultbook.execution.environments.installing import InstallError, Recipe, install
from faultbook.records.names import id_fault
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree
from faultbook.repositories.model import DEFAULT_TEST_PATHS, Repository
from faultbook.repositories.overlay import PYTEST_CONFIGS
from faultbook.scaffold.dependencies import (
    Project,
    package_name,
    read_ini,
    read_project,
    read_toml,
    requirements_for_tests,
)

_REMOTE = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<web>[^/]+)/"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<ssh>[^/:]+)(?::\d+)?/|[^/@]+@(?P<scp>[^/:]+):/?)"
    r"(?P<path>[^\s?#]+?)(?:\.git)?/?"
)
_STARTS_A_SERVER = re.compile(
    rb"\b(uvicorn|hypercorn|socketserver|HTTPServer|http\.server|httpserver|live_server"
    rb"|LiveServerTestCase|aiohttp_(server|client)|(start|create|make)_server)\b"
    rb"|\.bind\(\(|[(, ]httpbin[,)]"
)
_ASKS_FOR_METADATA = r"""(version|distribution|metadata)\(\s*(__name__|__package__|["']{}["'])"""
_VERSION_FILE_KEYS = (
    "tool.setuptools_scm.version_file",
    "tool.setuptools_scm.write_to",
    "tool.hatch.build.hooks.vcs.version-file",
    "tool.versioningit.write.file",
)
_VERSION_FILE = '__version__ = version = "0.0.0"; __version_tuple__ = version_tuple = (0, 0, 0)'
_KEPT_FLAGS = ("-m", "-p", "--deselect", "--asyncio-mode", "--ds")
_OLD_HOOK = (  # in git's syntax
    r"def pytest_(ignore_collect|collect_file|pycollect_makemodule|report_[a-z]+)"
    r"\((.*[ ,])?(path|startdir)[,:)]"
)
# These report, lint, reorder or repeat. A case needs only those that give fixtures and marks.
_UNWANTED_PLUGINS = re.compile(
    r"hypothesis|typeguard|pytest-(cov|xdist|forked|parallel|run-parallel|split|random.*|reverse"
    r"|rerunfailures|retry|repeat|timeout|testmon|sugar|pretty|clarity|icdiff|instafail|html"
    r"|metadata|json-report|github-.*|codspeed|memray|profiling|flake8|mypy.*|ruff|black|pylint)"
)


def repository_options(
    path: Path, casebook: Path, present: Options, say: Callable[[str], None]
) -> dict[str, dict[str, Any]]:
    """Describe a checkout as mkdocs.yml would, with only the keys that need no default."""
    root, cache_dir = path.resolve(), present.cache_dir
    with contextlib.closing(Checkout(Repository(name=str(path), path=root))) as checkout:
        tree, project = checkout.on_disk(), read_project(root)
        name = _name(project, taken={*present.repos, *present.environments})
        test_paths = _test_paths(tree)
        is_test = Repository(name=name, path=root, test_paths=test_paths).is_test_file
        modules = [file for file in tree.files if file.endswith(".py")]
        import_from = _import_from(project, modules)
        requirements = requirements_for_tests(project, casebook)
        if _history_needs_pytest_8(checkout, requirements):
            requirements.append("pytest<9")
        environment = {
            "python": _python(project),
            "requirements": requirements,
            "loopback": _any_matches(_STARTS_A_SERVER, tree, filter(is_test, modules)),
        }
        code = [module for module in modules if not is_test(module)]
        repository = {
            "path": Path(os.path.relpath(root, casebook.resolve())).as_posix(),
            "url": _web_address(checkout.git.answer("config", "remote.origin.url") or ""),
            "environment": name,
            "import_from": import_from,
            "test_paths": list(test_paths) if test_paths != DEFAULT_TEST_PATHS else None,
            "pytest_args": [
                *_plugin_arguments(name, environment, casebook, cache_dir, say),
                *_kept_addopts(project),
            ],
            "files": _generated_files(project, tree, code, import_from),
        }
    return {"repos": {name: _given(repository)}, "environments": {name: _given(environment)}}


def _given(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value}


def _name(project: Project, taken: set[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", str(project.name or project.root.name).lower())
    name = "repo" if id_fault(name := name[:60].strip("-")) else name
    numbered = (f"{name}{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _web_address(remote: str) -> str | None:
    """Turn a remote's address into the repository's page, without any credentials."""
    if (found := _REMOTE.fullmatch(remote)) is None:
        return None
    host = found["web"] or found["ssh"] or found["scp"]
    return f"{found['scheme'] or 'https'}://{host}/{found['path']}"


def _python(project: Project) -> str | None:
    """Name the oldest version that the project allows, if it does not allow the running one."""
    try:
        allowed = SpecifierSet(project.pythons)
    except InvalidSpecifier:
        return None
    if allowed.contains(platform.python_version().rstrip("+"), prereleases=True):
        return None
    return next((f"3.{minor}" for minor in range(10, 30) if f"3.{minor}.99" in allowed), None)


def _history_needs_pytest_8(checkout: Checkout, requirements: list[str]) -> bool:
    """Tell whether a conftest.py has ever had a hook that pytest 9 refuses to load."""
    asked = [Requirement(line) for line in requirements if package_name(line) == "pytest"]
    applying = [each for each in asked if not each.marker or each.marker.evaluate()]
    if not all(each.specifier.contains("8.4.2") for each in applying):
        return False
    search = ("log", "-1", "--format=%H", "--no-textconv", f"-G{_OLD_HOOK}", "--", "*conftest.py")
    return bool(checkout.git.answer(*search))


def _import_from(project: Project, modules: list[str]) -> list[str] | None:
    where = project.setting("tool.setuptools.packages.find.where")
    folder = project.package_folder or project.setting("tool.maturin.python-source")
    folders = [posixpath.normpath(each) for each in ([folder] if folder else where or ())]
    if folders:
        return None if folders == ["src"] else folders
    holds_packages = "src/__init__.py" not in modules and any(m.startswith("src/") for m in modules)
    return ["."] if (project.root / "src").is_dir() and not holds_packages else None


def _test_paths(tree: GitTree) -> tuple[str, ...]:
    """Give the default, less each subpackage such as `numpy.testing` that holds no tests."""
    subpackages = [
        file.removesuffix("__init__.py")
        for file in tree.files
        if re.search(r"/test(ing)?/__init__\.py$", file)
        and f"{file.rsplit('/', 2)[0]}/__init__.py" in tree.files
        and not re.search(r"(^|/)tests?/.*/test(ing)?/", file)
    ]
    tests = [file for file in tree.files if re.search(r"/test_[^/]*\.py$|_test\.py$", file)]
    folders = [f for f in subpackages if not any(test.startswith(f) for test in tests)]
    return (*DEFAULT_TEST_PATHS, *(f"!/{folder}" for folder in folders))


def _generated_files(
    project: Project, tree: GitTree, code: list[str], import_from: list[str] | None
) -> dict[str, str]:
    """Stand in for what a build would write: the module and the metadata that give the version."""
    named = filter(None, map(project.setting, _VERSION_FILE_KEYS))
    files = {path: _VERSION_FILE for path in named if path not in tree.files}
    spellings = re.sub(r"[\W_]+", ".", project.name or "")
    asks = re.compile(_ASKS_FOR_METADATA.format(spellings).encode(), re.IGNORECASE)
    folder = import_from[0] if import_from else "src" if (project.root / "src").is_dir() else "."
    # Not the scripts beside the package, such as docs/conf.py.
    own = (
        m for m in code if m.startswith(f"{folder}/") or (folder == "." and _is_in_package(m, tree))
    )
    if project.name and _any_matches(asks, tree, own):
        version = project.setting("project.version") or "0.0.0"
        stem = f"{canonicalize_name(project.name).replace('-', '_')}-{version}"
        path = posixpath.normpath(f"{folder}/{stem}.dist-info/METADATA")
        files[path] = f"Metadata-Version: 2.1\nName: {project.name}\nVersion: {version}\n"
    return files


def _is_in_package(module: str, tree: GitTree) -> bool:
    top, is_nested, _ = module.partition("/")
    return not is_nested or f"{top}/__init__.py" in tree.files


def _plugin_arguments(
    name: str,
    environment: dict[str, Any],
    casebook: Path,
    cache_dir: Path,
    say: Callable[[str], None],
) -> list[str]:
    """Ask for the pytest plugins among the requirements. Only installing shows which they are."""
    lines = environment["requirements"]
    declared = set(map(package_name, lines)) - {"pytest"}
    if not declared:
        return []
    casebook.mkdir(parents=True, exist_ok=True)
    recipe = Recipe(
        name=name, python=environment["python"], requirements=tuple(lines), root=casebook
    )
    try:
        installed = install(recipe, cache_dir, with_pytest=True, say=say)
    except InstallError as error:
        say(f"Warning: {error}")
        say("Correct it in mkdocs.yml, and name in `pytest_args` any plugin that the tests need.")
        return []
    plugins = sorted(
        entry_point.name
        for package in importlib.metadata.distributions(path=list(installed.package_folders))
        for entry_point in package.entry_points.select(group="pytest11")
        if (known := canonicalize_name(package.name)) in declared
        and not _UNWANTED_PLUGINS.fullmatch(known)
    )
    return [argument for plugin in plugins for argument in ("-p", plugin)]


def _kept_addopts(project: Project) -> list[str]:
    """Carry over what decides which tests run, and how. Runs clear the rest of `addopts`."""
    written = next(filter(None, (_addopts_in(project.root / name) for name in PYTEST_CONFIGS)), "")
    try:
        words = shlex.split(written) if isinstance(written, str) else list(map(str, written))
    except ValueError:
        return []  # pytest could not read it either
    kept = []
    for flag, value in itertools.pairwise([*words, ""]):
        if flag in _KEPT_FLAGS:
            kept += [flag, value]
        elif flag.partition("=")[0] in _KEPT_FLAGS:
            kept.append(flag)
    return kept


def _addopts_in(file: Path) -> Any:
    if file.suffix != ".toml":
        section = "tool:pytest" if file.suffix == ".cfg" else "pytest"
        return read_ini(file).get(section, "addopts", fallback="")
    table = "tool.pytest" if file.name == "pyproject.toml" else "pytest"
    setting = Project(file.parent, read_toml(file)).setting
    return setting(f"{table}.ini_options.addopts") or setting(f"{table}.addopts")


def _any_matches(pattern: re.Pattern[bytes], tree: GitTree, files: Iterable[str]) -> bool:
    return any(pattern.search(tree.files[file]) for file in files)
