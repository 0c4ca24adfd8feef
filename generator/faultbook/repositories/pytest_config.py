"""Which of a tree's files configures pytest, and what it says of where the tests are."""

import configparser
import functools
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from typing import Any

from faultbook.base.trees import Tree
from faultbook.repositories.entries import Entry, GitTree, folders_of
from faultbook.repositories.model import DEFAULT_TEST_PATHS, Repository

OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")  # pytest's, if they have its section
_SECTION = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*\[[ \t]*(tool[.:])?pytest\b", re.MULTILINE)
_DEFINES_TESTS = re.compile(rb"(?m)^[ \t]*(async +)?def +test")


def config_for(tree: Tree, test_files: Iterable[str]) -> str | None:
    """Find the file that pytest would take for these tests: the nearest above them all."""
    folders = [posixpath.dirname(f) if f in tree.files else f.rstrip("/") for f in test_files]
    common = "/".join(posixpath.commonprefix([folder.split("/") for folder in folders]))
    for start in (common, *folders):
        for folder in (start, *folders_of(start), ""):
            for name in (*OWN_FILES, *SHARED_FILES):
                if is_config(tree, path := posixpath.join(folder, name)):
                    return path
    return None


def is_config(tree: Tree, path: str) -> bool:
    name = path.rpartition("/")[2]
    if name not in (*OWN_FILES, *SHARED_FILES) or path not in tree.files:
        return False
    return name in OWN_FILES or bool(_SECTION.search(tree.files[path]))


def settings_in(tree: Tree, path: str) -> dict[str, Any]:
    """Read pytest's section. If it cannot be read, pytest will say why."""
    return _settings(path, tree.files[path]) if path in tree.files else {}


@functools.lru_cache(maxsize=64)
def _settings(path: str, content: bytes) -> dict[str, Any]:
    try:
        text = content.decode("utf-8-sig")
        if path.endswith(".toml"):
            tables = tomllib.loads(text)
            section = tables.get("tool", tables)["pytest"]
            return dict(section.get("ini_options", section))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return dict(parser["tool:pytest" if path.endswith(".cfg") else "pytest"])
    except (ValueError, KeyError, TypeError, AttributeError, configparser.Error):
        return {}


def with_test_paths_of(tree: GitTree, repository: Repository) -> Repository:
    """Let an installed project's own configuration say which files are tests."""
    if repository.test_paths or not repository.install:
        return repository
    configs = [path for path in tree.files if is_config(tree, path)]
    own = (pattern for path in configs for pattern in _configured(tree, path))
    # Django's own runner finds `tests.py`, and its script may hold the tests' settings.
    django = ("tests.py", "runtests.py", "run_tests.py")
    patterns = (*DEFAULT_TEST_PATHS, *django, *_exceptions(tree), *own)
    return replace(repository, test_paths=patterns)


def _configured(tree: GitTree, config: str) -> Iterator[str]:
    settings, home = settings_in(tree, config), posixpath.dirname(config)
    for pattern in _words(settings.get("python_files")):
        if not fnmatch("any/module.py", pattern) and pattern != "__init__.py":  # as for doctests
            yield posixpath.join("/", home, "**", pattern)
    for written in _words(settings.get("testpaths")):
        folder = posixpath.normpath(posixpath.join(home, written))
        modules = [p for p in tree.files if p.startswith(f"{folder}/") and p.endswith(".py")]
        tests = [path for path in modules if _defines_tests(tree.entries[path])]
        if 2 * len(tests) > len(modules):  # and not a package that has some tests in it
            yield f"/{folder}/"


@functools.lru_cache(maxsize=2**14)  # most files are the same in the next commit
def _defines_tests(entry: Entry) -> bool:
    return bool(_DEFINES_TESTS.search(entry.read()))


def _exceptions(tree: Tree) -> Iterator[str]:
    """Except each subpackage such as `numpy.testing` that holds no tests."""
    for file in tree.files:
        if (
            re.search(r"/test(ing)?/__init__\.py$", file)
            and f"{file.rsplit('/', 2)[0]}/__init__.py" in tree.files
            and not re.search(r"(^|/)tests?/.*/test(ing)?/", file)
        ):
            folder = file.removesuffix("__init__.py")
            inside = (path for path in tree.files if path.startswith(folder))
            if not any(re.search(r"/test_[^/]*\.py$|_test\.py$", path) for path in inside):
                yield f"!/{folder}"


def _words(setting: object) -> list[str]:
    try:
        return (
            list(map(str, setting))
            if isinstance(setting, list)
            else shlex.split(str(setting or ""))
        )
    except ValueError:
        return []
