"""The driver of a project's build backend: one hook of PEP 517 a run."""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from faultbook.execution.guest import layout

_NOBODY = ("-c", "user.name=nobody", "-c", "user.email=nobody@localhost")


def prepare(
    request: dict[str, Any], root: str, note: Callable[..., None], *, is_fork: bool
) -> Callable[[], dict[str, Any]] | None:
    """Give what calls the hook. A backend brings its own copies of what a server has loaded."""
    return None if is_fork else lambda: _run(request, root)


def _run(request: dict[str, Any], root: str) -> dict[str, Any]:
    os.dup2(2, 1)  # one log, in order
    scratch = os.path.dirname(root)
    for name, text in request["home"].items():
        os.makedirs(os.path.dirname(path := os.path.join(scratch, name)), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    tools = [os.path.dirname(sys.executable), *request["tools"]]
    os.environ["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
    os.chdir(root)
    if shutil.which("git"):
        _commit_and_tag(request["tag"], is_past_tag=request["is_past_tag"])
    os.chdir(request["folder"])
    sys.path[:0] = map(os.path.abspath, request["backend_path"])
    module, _, attributes = request["backend"].partition(":")
    backend: Any = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if request["hook"] == "requires":
        return {"requires": list(getattr(backend, "get_requires_for_build_wheel", list)())}
    os.mkdir(wheels := os.path.join(scratch, "wheels"))
    wheel = backend.build_wheel(wheels)
    os.rename(os.path.join(wheels, wheel), os.path.join(scratch, layout.PRODUCT))
    return {"wheel": wheel}


def _commit_and_tag(tag: str | None, *, is_past_tag: bool) -> None:
    """Make a history of the tree alone. Backends ask git for the version, and for the files."""
    commit = [*_NOBODY, "commit", "--quiet", "--allow-empty", "--message=Build"]
    commands = [["init", "--quiet"], ["-c", "core.compression=0", "add", "--force", "."], commit]
    if tag:
        commands += [[*_NOBODY, "tag", "--message=Build", "--", tag], *[commit] * is_past_tag]
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
    for command in commands:
        subprocess.run(["git", *command], env={**os.environ, **dates})
