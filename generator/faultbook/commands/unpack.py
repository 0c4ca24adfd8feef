import shlex
from collections.abc import Container, Iterator
from pathlib import Path

import click

from faultbook.base.errors import FaultbookError
from faultbook.base.progress import say
from faultbook.base.text import safe_line
from faultbook.base.writing import write_folder
from faultbook.config.settings import find_config
from faultbook.integrations.config_file import load_options
from faultbook.records.discovery import discover
from faultbook.records.entries import entries_of
from faultbook.records.hashes import hash_problems
from faultbook.records.loading import Unreadable, load
from faultbook.records.model import Record, Submission
from faultbook.records.problems import Problem, RecordError
from faultbook.records.unpacking import solution_name, unpacked_files


@click.command()
@click.argument("path", metavar="RECORD", type=click.Path(exists=True))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def unpack(path: str, folder: Path) -> None:
    """Write a downloaded record as files that you can edit and run. Nothing is run."""
    record = _read_one(path)
    try:
        files = unpacked_files(record)
    except RecordError as error:
        raise FaultbookError(f"{path}: {error}") from error
    # A stranger names these files, and among yours one called conftest.py would be run.
    if not write_folder(folder, files):
        raise FaultbookError(f"{folder}: is not empty; name a new folder")
    for name in files:
        click.echo(safe_line(f"Wrote {folder / name}"))
    click.echo()
    for line in _next_steps(record, files, path, folder):
        click.echo(safe_line(line))


def _read_one(path: str) -> Record:
    sources = discover([path], _notify, load_options(find_config()).encoding)
    entries = (entry for source in sources for entry in entries_of(source, _notify))
    first, second = next(entries, None), next(entries, None)
    loaded = load(first, _notify) if first else None
    if isinstance(loaded, Unreadable):
        raise _invalid(path, loaded.problem)
    if loaded is None or second is not None:
        raise FaultbookError(f"{path}: holds {'several records' if loaded else 'no record'}")
    # A folder has no hashes, so a record that was altered would come out looking sound.
    if problems := hash_problems(loaded.record, loaded.raw):
        raise _invalid(path, problems[0])
    return loaded.record


def _notify(message: str) -> None:
    say(safe_line(message))


def _invalid(path: str, problem: Problem) -> FaultbookError:
    return FaultbookError(f"{path}{f':{problem.line}' if problem.line else ''}: {problem.in_full}")


def _next_steps(record: Record, files: Container[str], path: str, folder: Path) -> Iterator[str]:
    def command(*words: object) -> str:
        return f"`{shlex.join(map(str, words))}`"

    if isinstance(record, Submission):
        yield f"To see its verdicts again, run {command('faultbook', 'check', path)}."
        if record.case:
            grading = command("faultbook", "grade", record.case, folder / solution_name(record))
            yield f"To grade an edit, run {grading}, or name that case's own download."
    elif record.repo is not None:
        yield f"Its code is in a repository. Name your clone `{record.repo}` under `repos`."
        yield f"Then, beside that mkdocs.yml, run {command('faultbook', 'check', folder)}."
    else:
        broken = folder / "broken.py"
        if record.environment is not None:
            yield f"It needs `{record.environment}` under `environments` in your mkdocs.yml."
        if "case.yml" in files:
            yield f"To run the case, use {command('faultbook', 'check', folder)}."
        else:
            yield f"Each is a whole program: {command('python', broken)} runs one, unsandboxed."
        yield f"To try a fix, edit {broken}, and run {command('faultbook', 'grade', path, broken)}."
