"""Tasks for the pool's tests, in a module that a worker can import quickly."""

import os
import time

from faultbook.base.errors import FaultbookError


class Context:
    def close(self):
        pass


def after_the_next(_, item):
    """The first item ends only once another worker has done the second."""
    number, flag = item
    while number == 0 and not flag.exists():
        time.sleep(0.01)
    flag.touch()
    return number


def process_id(_, item):
    return os.getpid()


def noisy(_, item):
    print("noise", flush=True)
    return item


def die_at_three(_, item):
    return os._exit(1) if item == 3 else item


def fail(_, item):
    raise FaultbookError("expected") if item else ValueError("a bug")
