"""Telling a package that the environment lacks from a module that the code has dropped."""

import re

from faultbook.evidence.model import Outcome
from faultbook.repositories.entries import GitTree
from faultbook.repositories.history import History

_NOT_FOUND = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")


def missing_package(history: History, tree: GitTree, outcome: Outcome) -> str | None:
    """Say which package a check missed, if the tree's own code imports it, and what to set."""
    failures = (str(seen.actual) for seen in outcome.observations if not seen.passed)
    names = {name for text in failures for name in _NOT_FOUND.findall(text.replace("\\'", "'"))}
    paths = (*tree.files, *history.trees["fixed"].files) if names else ()
    names -= {part.removesuffix(".py") for path in paths for part in path.split("/")}
    code = [p for p in tree.files if p.endswith(".py") and not history.repository.is_test_file(p)]
    for name in sorted(names):
        imports = re.compile(rf"(?m)^[ \t]*(import|from) +(\w+, *)*{name}\b".encode())
        if any(imports.search(tree.files[path]) for path in code):
            remedy = "add it to the environment's `requirements`, or set `install: true`"
            if history.repository.install:
                remedy = "declare it, or add it to the environment's `groups` or `requirements`"
            return f"current imports `{name}`, which is not installed: {remedy}"
    return None
