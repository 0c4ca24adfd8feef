"""Which of a tree's files configures pytest, and what it says."""

import configparser
import functools
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable
from typing import Any

from faultbook.base.trees import Tree
from faultbook.repositories.entries import folders_of

OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")  # pytest's, if they have its section
_SECTION = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*\[[ \t]*(tool[.:])?pytest\b", re.MULTILINE)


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


def words_of(setting: object) -> list[str]:
    try:
        return (
            list(map(str, setting))
            if isinstance(setting, list)
            else shlex.split(str(setting or ""))
        )
    except ValueError:
        return []
