import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

import click

from faultbook.commands import shared
from faultbook.errors import FaultbookError
from faultbook.settings import find_config, options_from, written_options

_quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only errors.")


@click.command()
@click.option("-s", "--strict", is_flag=True, help="Fail unless every record is sound.")
@click.option("-d", "--site-dir", type=click.Path(resolve_path=True), help="Where to write it.")
@shared.no_cache_option
@_quiet_option
@shared.config_option
def build(
    strict: bool, site_dir: str | None, no_cache: bool, quiet: bool, config_file: Path | None
) -> None:
    """Run the records and build the site."""
    from mkdocs.commands.build import build as build_site
    from mkdocs.config import load_config

    path = _config_file(config_file)
    with _mkdocs(quiet):
        config = load_config(path, strict=strict or None, site_dir=site_dir)
        if plugin := config.plugins.get("faultbook"):  # `enabled: false` leaves it out
            plugin.use_cache = not no_cache
        config.plugins.on_startup(command="build", dirty=False)
        try:
            build_site(config)
        finally:
            config.plugins.on_shutdown()


@click.command()
@click.option("-a", "--dev-addr", metavar="HOST:PORT", help="Where to listen; 127.0.0.1:8000.")
@_quiet_option
@shared.config_option
def serve(dev_addr: str | None, quiet: bool, config_file: Path | None) -> None:
    """Serve the site, and rebuild it on every change."""
    from mkdocs.commands.serve import serve as serve_site

    path = _config_file(config_file)
    with _mkdocs(quiet):
        serve_site(path, livereload=True, dev_addr=dev_addr)


def _config_file(named: Path | None) -> str:
    path = named or find_config()
    if path is None:
        raise FaultbookError("there is no mkdocs.yml here or above; `faultbook init .` makes one")
    if (written := written_options(path)) is None:
        raise FaultbookError(f"{path}: does not list the plugin; `faultbook init .` adds it")
    options_from(written, path)  # a wrong option is a wrong use, not a failed build
    return str(path)


@contextlib.contextmanager
def _mkdocs(quiet: bool) -> Iterator[None]:
    """Log as the `mkdocs` command does, and fail as it does."""
    from mkdocs.exceptions import MkDocsException

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            shared.say(self.format(record))

    handler = Handler(logging.ERROR if quiet else logging.INFO)
    handler.setFormatter(logging.Formatter("%(levelname)-8s-  %(message)s"))
    logger = logging.getLogger("mkdocs")
    logger.addHandler(handler)
    # Warnings are still made when quiet, so that a strict build counts them.
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.propagate = False
    try:
        yield
    except MkDocsException as error:
        shared.say(error.format_message())
        raise click.exceptions.Exit(1) from error
