import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import click

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import is_within
from faultbook.base.progress import say
from faultbook.building import site_folder
from faultbook.commands import shared
from faultbook.config.settings import find_config, options_from
from faultbook.integrations.config_file import load_options, read_config, written_options
from faultbook.site.output import site_lock

_quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only errors.")
_generator_option = click.option(
    "--with",
    "generator",
    type=click.Choice(["mkdocs", "zensical"]),
    default="mkdocs",
    show_default=True,
    help="The site generator.",
)


@click.command()
@click.option("-s", "--strict", is_flag=True, help="Fail unless every record is sound.")
@click.option("--allow-regressed", is_flag=True, help="With --strict, publish a bug that is back.")
@click.option("-d", "--site-dir", type=click.Path(resolve_path=True), help="Where to write it.")
@shared.no_cache_option
@_generator_option
@_quiet_option
@shared.config_option
def build(
    strict: bool,
    allow_regressed: bool,
    site_dir: str | None,
    no_cache: bool,
    generator: str,
    quiet: bool,
    config_file: Path | None,
) -> None:
    """Run the records and build the site."""
    running, path = _integration(generator), _config_file(config_file)
    flags = {"use_cache": not no_cache, "allow_regressed": allow_regressed}
    with _claiming(Path(site_dir), Path(path)) if site_dir else contextlib.nullcontext():
        sys.exit(running.build(path, strict=strict, site_dir=site_dir, flags=flags, quiet=quiet))


@click.command()
@click.option("-a", "--dev-addr", metavar="HOST:PORT", help="Where to listen; 127.0.0.1:8000.")
@_generator_option
@_quiet_option
@shared.config_option
def serve(dev_addr: str | None, generator: str, quiet: bool, config_file: Path | None) -> None:
    """Serve the site, and rebuild it on every change."""
    running = _integration(generator)
    sys.exit(running.serve(_config_file(config_file), address=dev_addr, quiet=quiet))


@contextlib.contextmanager
def _claiming(site_dir: Path, config_file: Path) -> Iterator[None]:
    """Take a folder that was named in passing, unless emptying it would lose something."""
    site_folder.refuse_sources(site_dir, load_options(config_file))
    docs_dir = config_file.parent / str(read_config(config_file).get("docs_dir") or "docs")
    if is_within(site_dir, docs_dir):
        raise FaultbookError(f"{site_dir}: lies within `docs_dir`; name another")
    with site_lock(site_dir, say):
        site_folder.refuse_strange_files(site_dir, docs_dir)
        with site_folder.taking_inventory(site_dir):  # also where the plugin is switched off
            yield


def _integration(generator: str) -> ModuleType:
    """Import the module that runs a site generator, which is slow, and may not be installed."""
    if importlib.util.find_spec(generator) is None:
        raise FaultbookError(
            f"{generator} is not installed; install Faultbook with the extra `[{generator}]`"
        )
    return importlib.import_module(f"faultbook.integrations.{generator}.running")


def _config_file(named: Path | None) -> str:
    path = named or find_config()
    if path is None:
        raise FaultbookError("there is no mkdocs.yml here or above; `faultbook init .` makes one")
    if (written := written_options(path)) is None:
        raise FaultbookError(f"{path}: does not list the plugin; `faultbook init .` adds it")
    options_from(written, path)  # a wrong option is a wrong use, not a failed build
    return str(path)
