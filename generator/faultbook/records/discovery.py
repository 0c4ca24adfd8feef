"""Find the files and folders that hold records."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from faultbook.records.folder_files import CASE_FILES, is_case_folder
from faultbook.records.names import is_clutter
from faultbook.records.problems import Notify as Notify

Format = Literal["json", "jsonl", "txt", "folder"]

_ENDINGS: dict[str, Format] = {
    ".json": "json",
    ".json.gz": "json",
    ".jsonl": "jsonl",
    ".jsonl.gz": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "txt",
}


class Source(NamedTuple):
    """A file of records, or a case folder. Paths are strings: an archive has 100,000."""

    path: str
    format: Format
    fault: str | None = None  # why it may not or cannot be opened
    encoding: str | None = None  # of its text, where that is not Unicode


def discover(paths: Iterable[str], notify: Notify, encoding: str | None = None) -> list[Source]:
    """Find the sources at or below these paths, each once, in a stable order."""
    found: dict[str, Source] = {}
    has_case_file = functools.cache(_has_case_file)
    for named in paths:
        path = named if os.path.isdir(named) else _enclosing_case(named, has_case_file) or named
        # The same source may be named twice, through a link or in another spelling.
        real = os.path.realpath(path)
        if os.path.isdir(path):
            for source in _walk(path, real, notify):
                found.setdefault(real + source.path[len(path) :], source)
        elif not is_clutter(os.path.basename(path)) and (file := _file(path, notify)):
            found.setdefault(real, file)
    return [source._replace(encoding=encoding) if encoding else source for source in found.values()]


def _enclosing_case(file: str, has_case_file: Callable[[str], bool]) -> str | None:
    """Find the case folder around a file, since a commit hook names the files that changed."""
    folder = os.path.dirname(file)
    while not has_case_file(folder or "."):
        if folder == os.path.dirname(folder) or os.path.basename(folder) == "..":
            return None
        folder = os.path.dirname(folder)
    return folder or "."


def _has_case_file(folder: str) -> bool:
    try:
        return any(name.lower() in CASE_FILES for name in os.listdir(folder))
    except OSError:
        return False


def _walk(folder: str, root: str, notify: Notify, in_case: bool = False) -> Iterator[Source]:
    try:
        with os.scandir(folder) as scan:
            entries = sorted((e for e in scan if not is_clutter(e.name)), key=lambda e: e.name)
    except OSError as error:
        yield Source(folder, "json", f"cannot be read: {error.strerror}")
        return
    if is_case_folder([entry.name for entry in entries]):
        yield Source(folder, "folder")
        in_case = True
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, root, notify, in_case)
        elif in_case:
            continue
        elif entry.is_symlink() and not os.path.realpath(entry.path).startswith(root + os.sep):
            yield Source(entry.path, "json", "is a link that leads out of the records folder")
        elif not entry.is_file():
            notify(f"{entry.path}: skipped, because it is not an ordinary file")
        elif source := _file(entry.path, notify):
            yield source


def _file(path: str, notify: Notify) -> Source | None:
    name = path.lower()
    for ending, file_format in _ENDINGS.items():
        if name.endswith(ending):
            return Source(path, file_format)
    notify(f"{path}: skipped, because records are .json, .jsonl, .jsonl.gz or case folders")
    return None
