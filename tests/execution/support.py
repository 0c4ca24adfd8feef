"""Runners of each kind, and small probes to give them."""

import dataclasses
import functools
import os
import sys
import textwrap
import time

import msgspec
import psutil
import pytest

from faultbook.base.trees import Tree
from faultbook.checking.examining import Extras, examine_case
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import OwnSources
from faultbook.execution.environments.environment import prepare
from faultbook.execution.jobs import Job
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.harnesses.program.harness import program_job
from faultbook.records.model import Case, Check
from tests.helpers import CHECKS, json_case

# Another interpreter for the records, to compare forks with fresh runs under it.
PYTHON = os.environ.get("FAULTBOOK_TEST_PYTHON")

CASE = msgspec.convert(json_case(checks=CHECKS), Case)  # its code and checks are never read


@functools.cache
def environment(sandbox="auto", *, python=PYTHON, timeout=20, memory_mib=1024):
    return prepare(python=python, paths=[], timeout=timeout, memory_mib=memory_mib, sandbox=sandbox)


def with_paths(sandbox, *paths):
    paths = [os.path.realpath(path) for path in paths]
    return prepare(python=PYTHON, paths=paths, timeout=20, memory_mib=1024, sandbox=sandbox)


def with_interpreter(base, **changes):
    return dataclasses.replace(
        base, interpreter=msgspec.structs.replace(base.interpreter, **changes)
    )


needs_sandbox = pytest.mark.skipif(
    environment().isolation != "full", reason="this kernel lacks Landlock or seccomp"
)
needs_listener = pytest.mark.skipif(
    environment().interpreter.seccomp != "listener", reason="this kernel lacks seccomp listeners"
)
needs_namespaces = pytest.mark.skipif(
    not environment().interpreter.namespaces, reason="this kernel refuses namespaces"
)
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX")
SANDBOXES = [pytest.param("auto", marks=needs_sandbox), "off"]


def script(source, **more):
    return program_job(Tree.of_source("fixed.py", textwrap.dedent(source)), **more)


def call(source, *args, files=None, timeout=None, **more):
    tree = Tree.of_source("fixed.py", textwrap.dedent(source), files or {})
    usual = {"module": "fixed.py", "setup": None, "entry": "solve", "code": None, "exact": False}
    return Job(driver="call", tree=tree, request=usual | more | {"args": [*args]}, timeout=timeout)


def judge(runner, **case):
    return examine_case(runner, CASE, case_of(**case), Extras())


def case_of(*, broken, fixed, files=None, check=None, timeout=None):
    """A case with one check: that `solve()` gives 42."""
    checks = (Check(name="Check 1", args=[], **(check or {"expected": 42})),)
    calls = CallHarness(timeout=timeout, checks=checks, entry="solve", setup=None)
    return RunnableCase(OwnSources({"broken": broken, "fixed": fixed}, files or {}), (calls,))


def printed(runner, source, **more):
    run = runner.run(script(source, **more))
    assert (run.exit_code, run.limit) == (0, None), run.stderr
    return run.stdout.strip()


def attempt(runner, statements):
    """The name of the OSError that stopped the statements, or else `done`."""
    return printed(
        runner,
        f"import os, socket, subprocess, sys\ntry:\n    {statements}\n    print('done')\n"
        "except OSError as error:\n    print(type(error).__name__)\n",
    )


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
