"""Telling a checkout whose environment is at fault from one whose code has moved on."""

import re
from collections.abc import Iterable

from faultbook.evidence.model import Outcome
from faultbook.evidence.presence import FIXED_FAILS_TOO
from faultbook.harnesses.tests.missing_names import modules_named_in
from faultbook.repositories.entries import GitTree
from faultbook.repositories.history import History

_FRAME = re.compile(r'File "(.*)", line \d+')
# A newer pytest may refuse the fix's hooks, or warn of its settings. The checkout is sound.
_OF_THE_OLD_TESTS = re.compile(r"conftest\.py|Warning\b")
_NOT_FOUND = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
_OF_THE_ENVIRONMENT = re.compile(
    r"cannot be judged|could not start pytest|it skips `|FixtureLookupError|Warning: |exceeded the"
    rf"|Connection|NotFound(Error)?: |in `markers`|SyntaxError|{FIXED_FAILS_TOO}"
)


def environment_fault(history: History, tree: GitTree, outcome: Outcome) -> str | None:
    """Say why the checkout cannot be watched and what to set, if its code is not to blame."""
    if outcome.obstacle:
        return f"current {outcome.obstacle}"
    return _missing_package(history, tree, outcome) or _crash_of_pytest(outcome)


def has_moved_on(history: History, findings: Iterable[str]) -> bool:
    """Tell whether the project's own code is why each of these checks cannot tell."""
    own = _names_in(history.trees["fixed"].files)

    def is_the_codes(finding: str) -> bool:
        if modules := modules_named_in(finding):
            return own.issuperset(modules)
        return not _OF_THE_ENVIRONMENT.search(finding)

    return all(map(is_the_codes, findings))


def _names_in(paths: Iterable[str]) -> set[str]:
    """List every name under which a file or a folder of these paths could be imported."""
    return {part.removesuffix(".py") for path in paths for part in path.split("/")}


def _crash_of_pytest(outcome: Outcome) -> str | None:
    """Find a traceback at pytest's start that never entered the tree."""
    if _OF_THE_OLD_TESTS.search(outcome.stderr):
        return None
    frames = _FRAME.findall(outcome.stderr)
    said = (str(seen.actual["value"]) for seen in outcome.observations if not seen.is_evidence)
    cause = next((text for text in said if text.startswith("could not start pytest")), None)
    if cause and frames and all(frame.startswith("<") for frame in frames):
        return f"current {cause}. Name a pytest that works in the environment's `requirements`"
    return None


def _missing_package(history: History, tree: GitTree, outcome: Outcome) -> str | None:
    """Say which package a check missed, if the tree's own code imports it, and what to set."""
    failures = (str(seen.actual) for seen in outcome.observations if not seen.passed)
    names = {name for text in failures for name in _NOT_FOUND.findall(text.replace("\\'", "'"))}
    paths = (*tree.files, *history.trees["fixed"].files) if names else ()
    names -= _names_in(paths)
    code = [p for p in tree.files if p.endswith(".py") and not history.repository.is_test_file(p)]
    for name in sorted(names):
        imports = re.compile(rf"(?m)^[ \t]*(import|from) +(\w+, *)*{name}\b".encode())
        if any(imports.search(tree.files[path]) for path in code):
            remedy = "add it to the environment's `requirements`, or set `install: true`"
            if history.repository.install:
                remedy = "declare it, or add it to the environment's `groups` or `requirements`"
            return f"current imports `{name}`, which is not installed: {remedy}"
    return None
