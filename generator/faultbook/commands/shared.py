"""What the commands have in common."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NoReturn

import click

from faultbook.base.progress import Progress, say
from faultbook.checking.session import Session, session
from faultbook.config.settings import find_config
from faultbook.integrations.config_file import load_options
from faultbook.reports.tally import Tally

targets_argument = click.argument("targets", nargs=-1, metavar="[PATH|ID]...")
config_option = click.option(
    "-f",
    "--config-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The mkdocs.yml to use, instead of the nearest.",
)
no_cache_option = click.option("--no-cache", is_flag=True, help="Run everything; save nothing.")
_jobs_option = click.option("-j", "--jobs", type=click.IntRange(1), help="How many run at once.")


def running_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of `open_session`."""
    return _jobs_option(no_cache_option(config_option(command)))


def format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choice = click.Choice(["text", *formats])
    return click.option("--format", "report_format", type=choice, default="text", show_default=True)


@contextlib.contextmanager
def open_session(
    *, config_file: Path | None, jobs: int | None, no_cache: bool
) -> Iterator[Session]:
    options = load_options(config_file or find_config())
    options = dataclasses.replace(options, jobs=jobs or options.jobs, use_cache=not no_cache)
    with session(options, Progress(say)) as opened:
        yield opened


def emit(report: Iterable[str]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for text in report:
        click.echo(text, sys.stdout, nl=False, color=colour)  # the progress bar swaps sys.stdout


def finish(tally: Tally) -> NoReturn:
    sys.exit(1 if tally.failures else 0)
