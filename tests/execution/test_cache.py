import contextlib
import random
import sqlite3
import subprocess
import sys

import pytest

from faultbook.base.errors import FaultbookError
from faultbook.execution.cache import FILE_NAME, Cache, Saved
from faultbook.execution.jobs import Run
from tests.execution.support import needs_posix
from tests.helpers import ROOT


def saved(number):
    run = Run(
        exit_code=0,
        stdout=random.Random(number).randbytes(500).hex(),
        stderr="",
        answer="",
        elapsed_ms=1,
        limit=None,
        timeout=5,
        day="2026-01-31",
        python="3.11.0",
        isolation="full",
    )
    return Saved(b"%d" % number, run, {})


def fill(folder, numbers, weeks_ago=0):
    with contextlib.closing(Cache(folder)) as cache:
        cache.week -= weeks_ago
        cache.create()
        for number in numbers:
            cache.put(saved(number))


def held(folder, numbers):
    """Which of these the cache gives back. It may never give back anything else."""
    with contextlib.closing(Cache(folder)) as cache:
        found = {number: entry for number in numbers if (entry := cache.get(b"%d" % number))}
    assert found == {number: saved(number) for number in found}
    return list(found)


def in_another_process(folder, statements, **options):
    source = "import sys, pathlib; from tests.execution.test_cache import *\n"
    source += f"folder = pathlib.Path(sys.argv[1])\n{statements}"
    return subprocess.Popen([sys.executable, "-c", source, folder], cwd=ROOT, **options)


def test_runs_come_back_by_their_keys(tmp_path):
    fill(tmp_path, [1, 2])
    assert held(tmp_path, range(4)) == [1, 2]


@pytest.mark.parametrize("junk", [b"", b"not a database" * 999], ids=["empty", "junk"])
def test_a_ruined_file_is_replaced(tmp_path, junk):
    (tmp_path / FILE_NAME).write_bytes(junk)
    fill(tmp_path, [1])
    assert held(tmp_path, [1]) == [1]


def test_damage_anywhere_never_gives_a_wrong_run(tmp_path):
    fill(tmp_path / "sound", range(20))
    sound = (tmp_path / "sound" / FILE_NAME).read_bytes()
    counts = set()
    for seed in range(60):
        dice, damaged = random.Random(seed), bytearray(sound)
        for _ in range(20):
            damaged[dice.randrange(len(sound) if seed % 2 else 9000)] = dice.randrange(256)
        (tmp_path / str(seed)).mkdir()
        (tmp_path / str(seed) / FILE_NAME).write_bytes(damaged)
        counts.add(len(held(tmp_path / str(seed), range(20))))
    assert min(counts) < 20


def test_a_row_under_another_key_is_ignored(tmp_path):
    fill(tmp_path, [1])
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database, database:
        database.execute("UPDATE runs SET key = ?", (b"2",))
    assert held(tmp_path, [1, 2]) == []


def test_a_folder_that_cannot_be_made_is_an_empty_cache(tmp_path):
    (tmp_path / "file").touch()
    fill(tmp_path / "file" / "cache", range(5))
    assert held(tmp_path / "file" / "cache", range(5)) == []


@needs_posix
def test_a_disk_that_fills_loses_only_the_later_runs(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert in_another_process(tmp_path, f"{limit}; fill(folder, range(300))").wait() == 0
    assert 0 < len(held(tmp_path, range(300))) < 300


def test_a_killed_build_keeps_what_it_had_saved(tmp_path):
    writing = """
cache = Cache(folder)
for number in range(10**6):
    cache.put(saved(number))
    if number == 20:
        print(flush=True)
"""
    with in_another_process(tmp_path, writing, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.kill()
    assert held(tmp_path, range(200))[:21] == list(range(21))


def test_two_builds_at_once_keep_each_others_runs(tmp_path):
    fill(tmp_path, [])
    statements = "print(flush=True); input(); fill(folder, range(%d, 200, 2))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        in_another_process(tmp_path, statements % 0, **pipes) as one,
        in_another_process(tmp_path, statements % 1, **pipes) as other,
    ):
        one.stdout.readline(), other.stdout.readline()
        for writer in (one, other):
            writer.stdin.write(b"\n")
            writer.stdin.flush()
    assert held(tmp_path, range(200)) == list(range(200))


def test_trimming_drops_the_runs_unused_for_longest(tmp_path):
    fill(tmp_path, range(200), weeks_ago=3)
    held(tmp_path, range(10))
    with contextlib.closing(Cache(tmp_path)) as cache:
        cache.trim(60_000)
    assert (tmp_path / FILE_NAME).stat().st_size <= 60_000
    kept = held(tmp_path, range(200))
    assert kept[:10] == list(range(10))
    assert 10 not in kept


def test_trimming_counts_only_the_space_in_use(tmp_path):
    fill(tmp_path, range(200))
    with contextlib.closing(sqlite3.connect(tmp_path / FILE_NAME)) as database, database:
        database.execute("DELETE FROM runs WHERE rowid > 10")
    with contextlib.closing(Cache(tmp_path)) as cache:
        cache.trim(60_000)
    assert held(tmp_path, range(200)) == list(range(10))


def test_merging_joins_caches(tmp_path):
    fill(tmp_path / "a", [1, 2])
    fill(tmp_path / "b", [2, 3])
    with contextlib.closing(Cache(tmp_path / "all")) as cache:
        assert [cache.merge(tmp_path / name) for name in ("a", "b", "all")] == [2, 2, 0]
    assert held(tmp_path / "all", range(5)) == [1, 2, 3]


@pytest.mark.parametrize(("junk", "message"), [(None, "not a cache"), ("junk", "cannot be merged")])
def test_merging_what_is_no_cache_says_so(tmp_path, junk, message):
    if junk:
        (tmp_path / FILE_NAME).write_text(junk * 999)
    cache = Cache(tmp_path / "all")
    with contextlib.closing(cache), pytest.raises(FaultbookError, match=message):
        cache.merge(tmp_path)
