"""Telling the linters and publishing tools in a project's lists from what its tests need.

They take longer to install than all the rest, and change so often that few commits would share an
environment.
"""

import functools
import re
from collections.abc import Callable

from faultbook.repositories.entries import Entry, GitTree

_FAMILY = re.compile(r"sphinx|mkdocs(trings)?|flake8|tox")  # with their plugins
_STUBS = re.compile(r"types-.*|.*-(typing|stubs)")
_OTHERS = (
    *("asv", "black", "build", "bump2version", "bumpversion", "codecov", "coveralls", "furo"),
    *("ipdb", "ipython", "isort", "jupyter", "mkautodoc", "mypy", "nox", "pre-commit", "pylint"),
    *("pyright", "ruff", "towncrier", "twine", "ty", "zensical", "pdbpp", "pudb"),
)
_IMPORTED = re.compile(rb"(?m)^[ \t]*(?:import|from) +(\w+)")
_QUOTED = re.compile(rb"""["'](\w+)""")  # as by `importorskip`, or in a command
_NOT_RUN = re.compile(r"(docs?|scripts)/.*|noxfile\.py")


def is_unused_tool(name: str, tree: GitTree, is_test_file: Callable[[str], bool]) -> bool:
    """Tell whether this package is such a tool, and no module imports it and no test names it."""
    if family := _FAMILY.match(name):
        word = family[0]
    elif name in _OTHERS or _STUBS.fullmatch(name):
        word = name.replace("-", "_") if name in _OTHERS else "mypy"
    else:
        return False
    modules = (path for path in tree.files if path.endswith(".py") and not _NOT_RUN.fullmatch(path))
    return not any(word.encode() in _names_in(tree.entries[p], is_test_file(p)) for p in modules)


@functools.lru_cache(maxsize=2**14)  # most files are the same in the next commit
def _names_in(entry: Entry, is_test: bool) -> frozenset[bytes]:
    source = entry.read().lower()
    return frozenset(_IMPORTED.findall(source) + (_QUOTED.findall(source) if is_test else []))
