"""Reading records as the commands do, without running them."""

from faultbook.records.discovery import discover
from faultbook.records.entries import entries_of
from faultbook.records.limits import long_integers
from faultbook.records.loading import Unreadable, load


def read(path, notices=None, encoding=None):
    notify = ([] if notices is None else notices).append
    sources = discover([str(path)], notify, encoding)
    with long_integers():
        return [load(entry, notify) for source in sources for entry in entries_of(source, notify)]


def record(path, encoding=None):
    [loaded] = read(path, encoding=encoding)
    assert not isinstance(loaded, Unreadable), loaded
    return loaded.record


def problem(path):
    [loaded] = read(path)
    assert isinstance(loaded, Unreadable)
    return loaded.problem


def ids(path, notices=None):
    """None for each record that cannot be read."""
    return [None if isinstance(r, Unreadable) else r.record.id for r in read(path, notices)]
