import contextlib
import itertools
import os

import pytest

from faultbook.base.errors import FaultbookError
from faultbook.execution.pool import Pool, WorkerDiedError
from tests.execution import pool_tasks as tasks
from tests.execution.support import is_alive
from tests.helpers import ROOT


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    with contextlib.closing(Pool(tasks.Context, 2)) as pool:
        yield pool


def test_results_keep_their_order(pool, tmp_path):
    items = [(number, tmp_path / "flag") for number in range(10)]
    assert list(pool.map(tasks.after_the_next, items, expected=10)) == list(range(10))


def test_items_are_taken_only_as_results_are(pool):
    items = itertools.count()
    assert next(pool.map(tasks.process_id, items, expected=10**9)) != os.getpid()
    assert next(items) < 1000


def test_one_item_starts_no_worker(pool):
    assert list(pool.map(tasks.process_id, [0], expected=1)) == [os.getpid()]


def test_a_task_may_print(pool):
    assert list(pool.map(tasks.noisy, range(3), expected=3)) == [0, 1, 2]


def test_a_worker_that_dies_loses_only_its_item(pool):
    results = pool.map(tasks.die_at_three, range(200), expected=200, if_lost=lambda _: "lost")
    assert list(results) == [0, 1, 2, "lost", *range(4, 200)]


def test_a_death_that_no_one_expects_is_an_error(pool):
    with pytest.raises(WorkerDiedError):
        list(pool.map(tasks.die_at_three, range(5), expected=5))


def test_an_expected_error_keeps_its_message_and_a_bug_its_traceback(pool):
    with pytest.raises(FaultbookError, match=r"^expected$"):
        list(pool.map(tasks.fail, [1], expected=2))
    with pytest.raises(RuntimeError, match=r"(?s)pool_tasks\.py.*ValueError: a bug"):
        list(pool.map(tasks.fail, [0], expected=2))


def test_closing_ends_the_workers(pool):
    workers = set(pool.map(tasks.process_id, range(10), expected=10))
    assert all(map(is_alive, workers))
    pool.close()
    assert not any(map(is_alive, workers))
