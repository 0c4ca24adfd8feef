"""The real commands, run in this process: starting an interpreter costs more than most tests."""

import contextlib
import io
import json
from typing import NamedTuple

import pytest

from faultbook.commands import cli


class Done(NamedTuple):
    code: int
    out: str
    err: str


def invoke(book, *arguments):
    with (
        contextlib.chdir(book.root),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        cli(list(map(str, arguments)), prog_name="faultbook")
    return Done(ended.value.code, out.getvalue(), err.getvalue())


def report(book, *arguments):
    done = invoke(book, *(arguments or ["check"]), "--format", "json")
    assert done.code in (0, 1), done.err
    return json.loads(done.out)


def records(book, *arguments):
    return {record["id"]: record for record in report(book, *arguments)["records"]}


def statuses(book, *arguments):
    return {name: record["status"] for name, record in records(book, *arguments).items()}


def pattern(run):
    return "".join(str(int(seen["passed"])) for seen in run["observations"])


def actuals(run):
    return [seen["actual"] for seen in run["observations"]]
