"""What to set so that a fix which was left out could be captured."""

import re

from faultbook.base.trees import Tree
from faultbook.repositories.model import Repository

_HAS_ITS_OWN = re.compile("the sandbox refused|the machine was|was not compiled|`services` need")
_NOT_INSTALLED = "give the repository `install: true`"
# What a failure says, and what to set in the environment then. The first that is found counts.
_REMEDIES = {
    r"^(?!.*FATAL).*(\.s\.PGSQL|port 5432|:5432|, 5432\))": "add `postgres` to the environment's "
    "`services`",
    r":6379|, 6379\)": "add `redis` to the environment's `services`",
    r"Connection refused|Connect call failed": "start that server in the environment's `services`",
    r"settings are not configured|AppRegistryNotReady": "set `DJANGO_SETTINGS_MODULE` in the "
    "environment's `variables`, and add `pytest-django` to its `requirements`",
    r"(?i)KeyError: '(?-i:[A-Z][A-Z_\d]+)'|environment variable": "set it in the environment's "
    "`variables`",
    r"No module named|could not import|PackageNotFoundError|DistributionNotFound": "add that "
    "package to the environment's `requirements`, or the list that has it to its `groups`",
    r"FixtureLookupError|unrecognized arguments|Unknown config|not found in `markers`"
    r"|async def functions": "add the plugin that it needs to the environment's `requirements`",
    r"cannot be installed": "the environment's `python`, `requirements`, `groups` and `variables` "
    "change how it is installed",
    r"time limit": "raise the `timeout` option",
    r"memory limit": "raise the `memory` option",
    r"SyntaxError|AttributeError: module|cannot import name": "if it ran on another version of "
    "Python, set the environment's `python`",
}


def remedy_for(detail: str, repository: Repository, tree: Tree) -> str:
    """Give nothing if the detail names its own way out, as the sandbox's refusals do."""
    modules = tree.files.get(".gitmodules", b"").decode(errors="replace")
    for path in re.findall(r"(?m)^\s*path *= *(.*\S)", modules):
        if path in detail and not any(file.startswith(f"{path}/") for file in tree.files):
            return f"check out the submodule `{path}`, by `git submodule update --init`"
    found = next((way for words, way in _REMEDIES.items() if re.search(words, detail)), "")
    if _HAS_ITS_OWN.search(detail) and "`services`" not in found:
        return ""
    if "environment's" in found and not repository.environment:
        found += " (add one under `environments`, and name it as the repository's `environment`)"
    if repository.install or "`services`" in found:
        return found
    return f"{_NOT_INSTALLED}, or {found}" if found else _NOT_INSTALLED
