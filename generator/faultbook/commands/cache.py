import contextlib
from pathlib import Path

import click

from faultbook.base.text import count
from faultbook.commands import shared
from faultbook.config.settings import find_config
from faultbook.execution.cache import Cache
from faultbook.integrations.config_file import load_options


@click.group()
def cache() -> None:
    """Work with the cache of runs."""


@cache.command()
@click.argument(
    "folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@shared.config_option
def merge(folders: tuple[Path, ...], config_file: Path | None) -> None:
    """Add the runs in other caches, such as the folders or files of shards, to this casebook's."""
    target = load_options(config_file or find_config()).cache_dir
    with contextlib.closing(Cache(target)) as ours:
        runs = sum(map(ours.merge, folders))
        ours.trim()
    click.echo(f"{count(runs, 'run')} merged into {target}")
