"""What a cached run must not outlive."""

import contextlib
import dataclasses
import json
import subprocess
import sys

import pytest

from faultbook.execution.cache import Cache
from faultbook.execution.environments.environment import prepare
from faultbook.execution.runner import Runner
from tests.execution.support import (
    SANDBOXES,
    environment,
    needs_posix,
    script,
    with_interpreter,
    with_paths,
)
from tests.helpers import FIXED, ROOT, json_case


@pytest.fixture
def build(tmp_path):
    def run(source, on):
        with contextlib.closing(Runner(on, Cache(tmp_path / "cache"))) as runner:
            run = runner.run(script(source))
        return run.stdout.strip(), run.cached

    return run


@pytest.fixture
def venv(make_venv, tmp_path):
    venv = make_venv(tmp_path / "venv")
    options = {"paths": [], "timeout": 20, "memory_mib": 1024}
    venv.prepare = lambda sandbox="auto": prepare(python=venv.python, sandbox=sandbox, **options)
    return venv


@needs_posix
def test_a_lower_inherited_limit_is_in_the_key_and_is_named():
    source = """
import json, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
from faultbook.execution.runner import Runner
from tests.execution.support import environment, judge
runner = Runner(environment(), None)
many = "def solve(): return len([open(__file__) for _ in range(142)]) - 100"
[problem] = judge(runner, broken=many, fixed="solve = lambda: 42").problems
print(json.dumps([environment().identity, problem.message]))
runner.close()
"""
    identity, message = json.loads(
        subprocess.check_output([sys.executable, "-c", source], cwd=ROOT)
    )
    assert identity != environment().identity
    assert "raise `ulimit -n`" in message


def test_a_file_under_paths_that_is_saved_during_a_build(build, tmp_path):
    (rates := tmp_path / "src" / "rates.py").parent.mkdir()
    source = "import rates; print(rates.A)"
    rates.write_text("A = 1")
    started = with_paths("auto", rates.parent)
    rates.write_text("A = 2")
    assert build(source, started) == ("2", False)
    rates.write_text("A = 1")
    assert build(source, with_paths("auto", rates.parent)) == ("1", False)
    assert build(source, with_paths("auto", rates.parent)) == ("1", True)


def test_a_package_that_is_upgraded_during_a_build(build, venv, tmp_path):
    (venv.packages / "rates.py").write_text("A = 1")
    source, on = "import rates; print(rates.A)", venv.prepare()
    with contextlib.closing(Runner(on, Cache(tmp_path / "cache"))) as runner:
        runner.run(script("import rates"))
        (venv.packages / "rates.py").write_text("A = 2")
        assert runner.run(script(source)).stdout == "2\n"
    (venv.packages / "rates.py").write_text("A = 1")
    assert build(source, on) == ("1", False)


def test_new_time_zones(tmp_path):
    def identity(rules):
        (tmp_path / "Tokyo").write_text(rules)
        return with_interpreter(environment(), time_zones=[str(tmp_path)]).identity

    assert identity("+9") == identity("+9") != identity("+10")
    if sys.platform == "linux":
        assert "/usr/share/zoneinfo" in environment().interpreter.time_zones


def test_a_library_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    identities = set()
    for content in ("1", "22"):
        (tmp_path / "librates.so.1").write_text(content)
        identities.add(dataclasses.replace(environment()).identity)
    assert len(identities) == 2


def test_a_package_that_a_pth_file_preloads(build, venv):
    (venv.packages / "early.pth").write_text("import rates\n")
    seen = []
    for rate in "112":
        (venv.packages / "rates.py").write_text(f"A = {rate}")
        seen.append(build("import rates; print(rates.A)", venv.prepare()))
    assert seen == [("1", False), ("1", True), ("2", False)]
    (venv.packages / "early.pth").write_text("import rates; rates.A = 3\n")
    assert build("import rates; print(rates.A)", venv.prepare()) == ("3", False)


@needs_posix
@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_package_that_a_child_with_its_own_environment_imports(build, venv, sandbox):
    start = "import os, subprocess, sys; ask = ['-Bc', 'import rates; print(rates.A)']; "
    children = [
        "subprocess.run([sys.executable, *ask], env={})",
        "subprocess.run([sys.executable, '-I', *ask])",
        "os.environ.clear(); os.execv(sys.executable, [sys.executable, *ask])",
        "os.system(f'env -i {sys.executable} -Bc \"{ask[1]}\"')",
    ]
    on = venv.prepare(sandbox)
    for rate in "12":
        (venv.packages / "rates.py").write_text(f"A = {rate}")
        assert [build(start + child, on) for child in children] == [(rate, False)] * len(children)
    harmless = start + "subprocess.run(['true'], env={})"
    assert [build(harmless, on)[1] for _ in range(2)] == [False, True]


@pytest.mark.parametrize("distribution", ["imaging", "pillow"])
def test_the_libraries_that_a_wheel_bundles(build, venv, distribution):
    library = venv.packages / f"{distribution}.libs" / "libjpeg.so"
    record = venv.packages / f"{distribution}-1.dist-info" / "RECORD"
    for folder in (library.parent, record.parent, venv.packages / "imaging"):
        folder.mkdir()
    record.write_text(f"imaging/__init__.py,,\n{distribution}.libs/libjpeg.so,,\n")
    on, cached = venv.prepare(), []
    for content in "112":
        library.write_text(content)
        cached.append(build("import imaging", on)[1])
    assert cached == [False, True, False]


def test_a_fresh_run_removes_a_cached_one_that_it_contradicts_and_its_page(book, tmp_path):
    switch = tmp_path / "broken now"  # the cache cannot know of it
    sly = f"import os\n{FIXED}if os.path.exists({str(switch)!r}): solve = bool\n"
    book.add(json_case(fixed=sly))
    assert "1 verified" in book.build().stderr
    switch.touch()
    assert book.report("check", "--repeat", "2")["records"][0]["status"] == "refuted"
    assert "1 refuted (1 executed, 2 cached" in book.build().stderr


def test_a_run_under_another_hash_seed_contradicts_too_but_an_equal_one_does_not(build, tmp_path):
    sources = ("print(hash('a'))", "print(1)")
    for source in sources:
        build(source, environment())
    with contextlib.closing(Runner(environment(), None, Cache(tmp_path / "cache"))) as fresh:
        for source in sources:
            fresh.run(script(source), 1)
    assert [build(source, environment())[1] for source in sources] == [False, True]
