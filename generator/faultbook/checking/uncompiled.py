"""Telling when a fix changed code that no run compiled, so that no check can have seen it."""

from faultbook.base.text import clip
from faultbook.execution.projects.ingredients import NEEDS_COMPILING
from faultbook.execution.projects.runner import ProjectRunner
from faultbook.execution.runner import Runner
from faultbook.repositories.history import History


def uncompiled(runner: Runner, history: History) -> str | None:
    """Say so, and what to set, if the fix changed such files and its build took none of them."""
    fixed = history.trees["fixed"]
    changed = filter(NEEDS_COMPILING.fullmatch, history.repaired_files())
    if not (sources := [path for path in changed if path in fixed.files]):
        return None
    remedy = "give the repository `install: true`"
    if isinstance(runner, ProjectRunner):
        if any(runner.went_into_build(fixed, path) for path in sources):
            return None
        remedy = "if its build needs a switch, set that in the environment's `variables`"
    listed = clip(", ".join(f"`{path}`" for path in sources), 200)
    return f"the fix changed {listed}, which was not compiled, so no check covers that: {remedy}"
