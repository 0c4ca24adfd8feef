import shutil

import pytest

from faultbook.base.errors import FaultbookError
from faultbook.execution.environments.environment import prepare
from tests.execution.support import (
    SANDBOXES,
    call,
    environment,
    needs_posix,
    needs_sandbox,
    printed,
    script,
    with_interpreter,
)
from tests.helpers import json_case

OPTIONS = {"paths": [], "timeout": 20, "memory_mib": 1024}


@pytest.fixture
def without_ctypes(make_venv, tmp_path):
    """An interpreter that can reach neither Landlock nor seccomp, whatever the kernel has."""
    venv = make_venv(tmp_path / "venv")
    (venv.packages / "bare.pth").write_text("import sys; sys.modules['ctypes'] = None")
    return venv.python


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_the_builds_variables_are_scrubbed_and_the_rest_fixed(start, monkeypatch, sandbox):
    for name, value in {"DEPLOY_TOKEN": "made-up", "TZ": "Asia/Tokyo", "LC_ALL": "POSIX"}.items():
        monkeypatch.setenv(name, value)
    source = """
        import os, sys, time
        print(os.environ.get("DEPLOY_TOKEN"), time.timezone, sys.stdout.encoding, os.listdir())
        print(os.path.samefile(os.path.expanduser("~"), "."))
    """
    assert printed(start(environment(sandbox)), source) == "None 0 utf-8 []\nTrue"


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_the_hash_seed_is_the_one_asked_for(start, sandbox):
    runner = start(environment(sandbox))
    hashes = [runner.run(script("print(hash('a'))"), seed).stdout for seed in (0, 1, 0)]
    assert hashes[0] == hashes[2] != hashes[1]


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_bare_venv_runs_both_kinds_of_job(start, make_venv, tmp_path, sandbox):
    venv = make_venv(tmp_path / "venv")
    (venv.packages / "only_here.py").write_text("A = 7")
    runner = start(environment(sandbox, python=venv.python))
    assert printed(runner, "import only_here; print(only_here.A)") == "7"
    assert '"value": 7' in runner.run(call("from only_here import A\nsolve = lambda: A")).answer
    for ours in ("msgspec", "faultbook"):
        assert "ModuleNotFoundError" in runner.run(script(f"import {ours}")).stderr


def test_a_python_that_is_not_there_is_named(tmp_path):
    with pytest.raises(FaultbookError, match="absent` is not an interpreter"):
        prepare(python=str(tmp_path / "absent"), sandbox="auto", **OPTIONS)


@needs_posix
def test_a_program_that_is_not_python_is_refused():
    with pytest.raises(FaultbookError, match="did not answer as Python"):
        prepare(python=shutil.which("true"), sandbox="auto", **OPTIONS)


@pytest.mark.parametrize(
    ("landlock", "seccomp", "isolation", "lacks"),
    [
        (3, "listener", "full", []),
        (3, "filter", "full", []),
        (2, "listener", "partial", ["Landlock ABI 3"]),
        (0, "listener", "partial", ["Landlock"]),
        (6, "none", "partial", ["seccomp"]),
        (0, "none", "none", ["Landlock", "seccomp"]),
    ],
)
def test_isolation_follows_the_kernel(landlock, seccomp, isolation, lacks):
    machine = with_interpreter(environment(), landlock=landlock, seccomp=seccomp)
    assert machine.isolation == isolation
    assert [lack.partition(" (")[0] for lack in machine.missing] == lacks


@needs_sandbox
@pytest.mark.parametrize("lack", [{"landlock": 0}, {"landlock": 1}, {"seccomp": "none"}])
def test_a_run_states_the_isolation_it_had(start, lack):
    run = start(with_interpreter(environment(), **lack)).run(script("print(1)"))
    assert (run.stdout, run.isolation) == ("1\n", "partial")


def test_required_refuses_and_says_what_is_missing(without_ctypes):
    with pytest.raises(FaultbookError, match=r"lacks Landlock .* and seccomp"):
        prepare(python=without_ctypes, sandbox="required", **OPTIONS)


def test_auto_says_once_what_is_missing_and_passes_a_strict_build(book, without_ctypes):
    book.configure(python=without_ctypes, jobs=2)
    book.add(json_case("A-1"))
    book.add(json_case("A-2"))
    assert book.build("--strict").stderr.count("lacks Landlock") == 1
