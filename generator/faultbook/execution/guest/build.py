"""The driver of a project's build backend, by the hooks of PEP 517."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from faultbook.execution.guest import layout

_LONG_AGO = 946_684_800  # 2000, since a wheel cannot hold a time before 1980
_NOBODY = (
    "-c",
    "user.name=nobody",
    "-c",
    "user.email=nobody@localhost",
    "-c",
    "maintenance.auto=0",
)


def prepare(
    request: dict[str, Any], root: str, note: Callable[..., None], *, is_fork: bool
) -> Callable[[], dict[str, Any]]:
    return lambda: _run(request, root)


def _run(request: dict[str, Any], root: str) -> dict[str, Any]:
    """Answer with the wheel's name, or else with what more the backend `requires`."""
    os.dup2(2, 1)  # one log, in order
    scratch = os.path.dirname(root)
    for name, text in request["home"].items():
        os.makedirs(os.path.dirname(path := os.path.join(scratch, name)), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    tools = [os.path.dirname(sys.executable), *request["tools"]]
    os.environ["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
    os.chdir(root)
    _age_generated_files()
    _commit_and_tag(request["tag"], is_past_tag=request["is_past_tag"])
    sys.path[:0] = map(os.path.abspath, request["folders"])
    os.chdir(request["folder"])
    module, _, attributes = request["backend"].partition(":")
    backend: Any = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if request["asks"] and hasattr(backend, "get_requires_for_build_wheel"):
        if not hasattr(os, "fork"):
            return {"requires": list(backend.get_requires_for_build_wheel())}
        if more := _in_a_fork(backend.get_requires_for_build_wheel, request["has"]):
            return {"requires": more}
    os.mkdir(wheels := os.path.join(scratch, "wheels"))
    wheel = backend.build_wheel(wheels)
    os.rename(os.path.join(wheels, wheel), os.path.join(scratch, layout.PRODUCT))
    return {"wheel": wheel}


def _in_a_fork(hook: Callable[[], list[str]], has: list[str]) -> list[str]:
    """Ask what else it needs. A hook must have a process of its own, but need not start afresh."""
    reader, writer = os.pipe()
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        os.write(writer, "\n".join(line for line in hook() if line not in has).encode())
        os._exit(0)
    os.close(writer)
    with open(reader, encoding="utf-8") as pipe:
        lines = pipe.read().splitlines()
    if os.waitpid(child, 0)[1]:
        sys.exit(1)  # it has said why
    return lines


def _age_generated_files() -> None:
    """Let no generated file that was committed pass for newer than its source."""
    for folder, _, names in os.walk("."):
        for name in names:
            if name.endswith((".c", ".cpp", ".mo")) or "build" in folder.split(os.sep):
                with contextlib.suppress(OSError):  # a link may lead nowhere
                    os.utime(os.path.join(folder, name), (_LONG_AGO, _LONG_AGO))


def _commit_and_tag(tag: str | None, *, is_past_tag: bool) -> None:
    """Make a history of the tree alone. Backends ask git for the version, and for the files."""
    import shutil  # the other drivers need not wait for these
    import subprocess

    if not shutil.which("git"):
        return
    commit = [*_NOBODY, "commit", "--quiet", "--allow-empty", "--message=Build"]
    commands = [
        ["init", "--quiet", "--template="],
        ["-c", "core.bigFileThreshold=0", "add", "--force", "."],  # into one pack, which is quicker
        commit,
    ]
    if tag:
        commands += [[*_NOBODY, "tag", "--message=Build", "--", tag], *[commit] * is_past_tag]
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
    # Made elsewhere, so that only the backend's use of it counts as reading it.
    history = os.path.abspath(os.path.join(os.pardir, "history", ".git"))
    os.mkdir(os.path.dirname(history))
    place = {"GIT_DIR": history, "GIT_WORK_TREE": os.getcwd()}
    for command in commands:
        subprocess.run(["git", *command], env={**os.environ, **dates, **place})
    os.rename(history, ".git")
