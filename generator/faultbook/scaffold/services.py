"""Telling which services a project's tests plainly need."""

import re
from typing import NamedTuple

from faultbook.base.trees import Tree

_DECLARES = re.compile(
    r"(.*/)?(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|.*requirements.*\.(txt|in))"
)
_RUNS_TESTS = re.compile(r"\.github/workflows/.*|\.(gitlab-ci|travis)\.yml|\.circleci/.*")
_SETTINGS = re.compile(r"(.*/)?(\w*settings\w*|settings/\w+)\.py")
_ON_REQUEST = re.compile(rb"(?im)^if .*(environ|getenv).*sqlite")  # and so not by default


class _Signs(NamedTuple):
    client: bytes  # among the dependencies
    use: bytes  # in the tests, or in Django's settings
    stand_in: bytes  # with which they do without the server


_SIGNS = {
    "postgres": _Signs(
        rb"psycopg|asyncpg|pg8000",
        rb"(import|from) (psycopg|asyncpg|pg8000)|backends\.postg|postgres(ql)?(\+\w+)?://",
        rb"backends\.sqlite3|testcontainers|pytest.postgresql",
    ),
    "redis": _Signs(
        rb"\bredis\b",
        rb"\b(Strict)?Redis(\(|\.from_url)|redis\.from_url|redis://",
        rb"fakeredis|testcontainers|pytest.redis",
    ),
}


def services_for(tree: Tree, tests: list[str]) -> list[str]:
    """Name those whose client is a dependency, and that the tests use or their CI starts."""

    def text_of(pattern: re.Pattern[str]) -> bytes:
        return b"\n".join(tree.files[path] for path in tree.files if pattern.fullmatch(path))

    declared, ci = text_of(_DECLARES), text_of(_RUNS_TESTS)
    code = b"\n".join([text_of(_SETTINGS), *(tree.files[path] for path in tests)])
    return [
        name
        for name, signs in _SIGNS.items()
        if re.search(signs.client, declared)
        and (re.search(signs.use, code) or re.search(rb"image: *\S*%b" % name.encode(), ci))
        and (not re.search(signs.stand_in, code) or _ON_REQUEST.search(code))
    ]
