"""The servers that start with each run: the machine's PostgreSQL and Redis, or any command."""

import glob
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from faultbook.base.errors import FaultbookError

BUILT_IN = ("postgres", "redis")

# Debian and Red Hat keep the server's programs off PATH, in a folder for each major version.
_POSTGRES_FOLDERS = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")
_POSTGRES = (
    '{initdb} --pgdata "$HOME/.postgres" --username postgres --auth trust --no-sync'
    " --encoding UTF8 --wal-segsize 1"
    ' && exec {postgres} -D "$HOME/.postgres" -p 5432 -h localhost -k ""'
    # Small enough for a run's limits, and with no work that outlasts a test.
    " -c shared_buffers=16MB -c max_wal_size=32MB -c fsync=off -c full_page_writes=off"
    " -c autovacuum=off -c jit=off"
)
_REDIS = '{redis} --port 6379 --save "" --appendonly no --dir "$HOME"'


@dataclass(frozen=True)
class Service:
    """One entry of an environment's `services`."""

    name: str  # as a page may show it. A command may hold a password.
    start: str = ""  # a shell's command. A built-in service has none until it is `located`.
    port: int = 0
    programs: tuple[str, ...] = ()  # the machine's own, which are trusted with a little more
    readable: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


def located(service: Service) -> Service:
    """Find a built-in service's programs. Raises `FaultbookError`."""
    if service.start:
        return service
    return _postgres() if service.name == "postgres" else _redis()


def _postgres() -> Service:
    folders = (folder for pattern in _POSTGRES_FOLDERS for folder in glob.glob(pattern))
    newest = sorted(folders, key=lambda folder: [*map(int, re.findall(r"\d+", folder))])[::-1]
    initdb = _program("initdb", "postgresql", *newest)
    postgres, prefix = initdb.with_name("postgres"), initdb.parent.parent
    catalogs = (*prefix.glob("share/postgres.bki"), *prefix.glob("share/*/postgres.bki"))
    readable = (initdb.parent, prefix / "lib", "/usr/share/postgresql")
    return Service(
        "postgres",
        _POSTGRES.format(initdb=shlex.quote(str(initdb)), postgres=shlex.quote(str(postgres))),
        5432,
        (str(initdb), str(postgres)),
        (*map(str, readable), *(str(catalog.parent) for catalog in catalogs)),
        (("PGHOST", "localhost"), ("PGPORT", "5432"), ("PGUSER", "postgres")),
    )


def _redis() -> Service:
    program = _program("redis-server", "redis-server")
    # Debian's is a link to a program that goes by the name that it is called by.
    start = _REDIS.format(redis=shlex.quote(str(program.with_name("redis-server"))))
    readable = (str(program), str(program.parent.parent / "lib"))
    return Service("redis", start, 6379, (str(program),), readable)


def _program(name: str, package: str, *folders: str) -> Path:
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *folders])):
        return Path(found).resolve()
    raise FaultbookError(
        f"`services` needs the program `{name}`: install it, as by `apt-get install {package}`"
    )
