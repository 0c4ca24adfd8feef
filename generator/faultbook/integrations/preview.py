"""The preview: MkDocs' server, and what it watches."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from mkdocs.livereload import LiveReloadServer

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import make_cache_folder
from faultbook.base.text import safe_line
from faultbook.config.options import Options
from faultbook.integrations.cases import print_log
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.model import Repository, RepositoryError

log = logging.getLogger("mkdocs.livereload")

_SECONDS_BETWEEN_LOOKS = 0.5
_SHARE_OF_A_CORE = 0.1  # a large checkout is looked at less often


def make_server(
    build: Callable[[], None], site_dir: Path, *, address: str, path: str, quiet: bool
) -> LiveReloadServer:
    """Make a server of `site_dir`, at `address` (HOST:PORT) and below `path`.

    It is for a site generator that has no place for us in its own. MkDocs' holds requests during a
    rebuild, and reloads the browser.
    """

    def build_or_fail() -> None:
        try:
            build()
        except (FaultbookError, OSError) as error:
            raise _BuildFailedError(safe_line(str(error))) from error

    def error_page(code: int) -> bytes | None:
        page = site_dir / f"{code}.html"
        return page.read_bytes() if page.is_file() else None

    print_log(log.name, quiet=quiet)
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise FaultbookError(f"{address}: an address is HOST:PORT, such as 127.0.0.1:8000")
    server = LiveReloadServer(build_or_fail, host.strip("[]"), int(port), str(site_dir), path)
    server.error_handler = error_page
    return server


def run(server: LiveReloadServer) -> int:
    """Build once, serve until interrupted, and return the exit status."""
    try:
        server.builder()
        server.serve()
    except _BuildFailedError as error:
        log.error(error)
        return 1
    except KeyboardInterrupt:
        log.info("Shutting down...")
    finally:
        server.shutdown()
    return 0


class _BuildFailedError(SystemExit, Exception):
    """The server outlives an `Exception`, and prints no traceback for a `SystemExit`."""


def watched_paths(options: Options) -> list[Path]:
    """List what the cases' pages depend on, beside the site's own files."""
    options.records.mkdir(parents=True, exist_ok=True)  # or its first record is missed
    return [options.records, *options.paths]


def watch(server: LiveReloadServer, paths: Iterable[Path | None], building: threading.Lock) -> None:
    """Rebuild when a file in `paths` changes, but do not poll them while `building` is held."""
    # MkDocs polls twice a second, in the build's process and under its GIL. One poll of 10,000
    # files takes 0.24 s of CPU, which halved a large build's speed. Watchdog has no pause.
    existing = set(server.observer.emitters)
    for path in paths:
        if path and path.exists():
            server.watch(str(path))
    for emitter in server.observer.emitters - existing:
        _pause_during_builds(emitter, building)


def _pause_during_builds(emitter: Any, building: threading.Lock) -> None:
    poll = emitter.queue_events

    def wait_and_poll(timeout: float) -> None:
        emitter.stopped_event.wait(timeout)
        with building:
            poll(0)

    emitter.queue_events = wait_and_poll


def follow_checkouts(server: LiveReloadServer, options: Options, building: threading.Lock) -> None:
    """Rebuild when a tracked file changes, or another commit is checked out.

    A checkout's folder cannot simply be watched: it holds the cache, the site and environments. So
    git is asked for the tracked files, and a file that the server does watch tells of a change.
    """
    repositories = [repository for repository in options.repos.values() if repository.watch]
    if not repositories:
        return
    signal = options.cache_dir / "followed" / "checkouts"

    def follow(seen: str) -> None:
        pause = _SECONDS_BETWEEN_LOOKS
        while not server.observer.stopped_event.wait(pause):
            with building:
                started = time.monotonic()
                state = _state_of(repositories)
            pause = max(_SECONDS_BETWEEN_LOOKS, (time.monotonic() - started) / _SHARE_OF_A_CORE)
            if state != seen:
                _write(signal, seen := state)

    _write(signal, first := _state_of(repositories))
    server.watch(str(signal.parent))
    threading.Thread(target=follow, args=(first,), daemon=True).start()


def _state_of(repositories: Sequence[Repository]) -> str:
    states = []
    for repository in repositories:
        try:
            with contextlib.closing(Checkout(repository)) as checkout:
                # Another untracked file may be the preview's own log, which each build changes.
                tree = checkout.on_disk(untracked_suffix=".py")
                states.append(f"{checkout.resolve('HEAD').id} {tree.digest}")
        except (RepositoryError, OSError):  # the build says why
            states.append("unreadable")
    return "\n".join(states)


def _write(signal: Path, state: str) -> None:
    make_cache_folder(signal.parent.parent)
    signal.parent.mkdir(exist_ok=True)
    signal.write_text(state)
