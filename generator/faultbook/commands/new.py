import dataclasses
from pathlib import Path

import click

from faultbook.base.errors import FaultbookError
from faultbook.base.progress import Progress, say
from faultbook.base.writing import absent, writing
from faultbook.checking.session import session
from faultbook.commands import shared
from faultbook.config.options import Options
from faultbook.config.settings import find_config
from faultbook.integrations.config_file import load_options
from faultbook.records.folder_files import is_case_folder
from faultbook.records.names import id_fault, is_clutter
from faultbook.scaffold.templates import case_files


@click.command()
@click.argument("name", metavar="ID")
@shared.config_option
def new(name: str, config_file: Path | None) -> None:
    """Start a case: a folder that passes `check`, for you to rewrite."""
    require_folder_id(name)
    options = load_options(config_file or find_config())
    if holder := _holder(name, options):
        raise FaultbookError(f"the id {name!r} is taken, by {holder}")
    folder = options.records / name
    files = case_files("case", folder)
    with writing(files) as drafts:
        if folder.exists():
            raise FaultbookError(f"the id {name!r} is taken, by {folder}")
        drafts.write(written := absent(files))
    for path in written:
        click.echo(f"Wrote {path}")
    click.echo(f"\nPut your bug in {folder}, and run `faultbook check {name}`.")


def require_folder_id(name: str) -> None:
    """Refuse an id that a case folder cannot have as its name."""
    if fault := id_fault(name):
        raise FaultbookError(f"the id {name!r} {fault}")
    if is_clutter(name) or is_case_folder([name]):
        raise FaultbookError(f"the id {name!r} looks like a file's name, so it would not be read")


def _holder(name: str, options: Options) -> str | None:
    """Name the record with this id or alias, or whatever has the name that its folder needs."""
    if not options.records.is_dir():
        return None
    # Nothing is run, so the records' interpreter and sandbox need not be there.
    options = dataclasses.replace(options, python=None, paths=(), sandbox="off", use_cache=False)
    with session(options, Progress(say)) as opened:
        catalog = opened.casebook
    if found := catalog.find(name):
        return found.source.path
    # A folder that cannot be read has no id yet, but will have its name.
    unread = [Path(each.source.path) for each in catalog.listings if not each.heading.id]
    paths = (*options.records.iterdir(), *unread)
    return next((str(path) for path in paths if path.name.lower() == name.lower()), None)
