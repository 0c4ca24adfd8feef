"""Reading a class: its assignment, and its files, each with a name that tells it apart."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from faultbook.base.errors import FaultbookError
from faultbook.records import limits
from faultbook.records.decoding import decode_patch, decode_source, read_bytes
from faultbook.records.folders import read_folder
from faultbook.records.model import Case
from faultbook.records.names import id_fault, is_clutter
from faultbook.records.problems import Notify, RecordError


def solution_files(paths: Sequence[str], notify: Notify, *, are_patches: bool) -> list[str]:
    """List the files at or below these paths, each once however it is spelt."""
    suffixes = (".patch", ".diff") if are_patches else (".py",)
    found: dict[Path, str] = {}
    for path in paths:
        for file in _files_at(Path(path), suffixes, notify):
            found.setdefault(_absolute(file), str(file))
    if not found:
        raise FaultbookError(f"found no {' or '.join(suffixes)} files in {', '.join(paths)}")
    return list(found.values())


def read_solution(path: str, encoding: str | None, *, is_patch: bool) -> str:
    data = read_bytes(Path(path), size_limit(is_patch=is_patch))
    return decode_patch(data) if is_patch else decode_source(data, encoding)


def size_limit(*, is_patch: bool) -> int:
    """Give the most that a solution may take. An agent's patch often has stray files."""
    return limits.RECORD_SIZE // 2 if is_patch else limits.CASE_FILE_SIZE


def short_names(files: Sequence[str]) -> list[str]:
    """Name each file by its path from the folder that they share, such as `ann/main`."""
    paths = [_absolute(Path(file)) for file in files]
    shared = Path(os.path.commonpath([path.parent for path in paths]))
    if len(paths) == 1:  # its namesakes may be graded in other runs
        shared = Path.cwd() if shared.is_relative_to(Path.cwd()) else shared.parent
    names = (path.relative_to(shared).with_suffix("").as_posix() for path in paths)
    # macOS stores an accent apart from its letter, and a class list does not.
    return [unicodedata.normalize("NFC", name) for name in names]


def _absolute(file: Path) -> Path:
    """Follow links to folders only: a student's file may be a link to another's."""
    return file.parent.resolve() / file.name


def _files_at(path: Path, suffixes: Sequence[str], notify: Notify) -> Iterator[Path]:
    if not path.is_dir():
        if path.suffix.lower() in (".json", ".jsonl", ".gz"):
            notify(f"{path}: is graded as one solution; for a file of answers, use --samples")
        yield path
        return
    for file in sorted(path.rglob("*")):
        if file.is_file() and not any(map(is_clutter, file.relative_to(path).parts)):
            if file.suffix.lower() in suffixes:
                yield file
            else:
                notify(f"{file}: not graded, because it is not a {' or '.join(suffixes)} file")


def read_assignment(folder: Path, encoding: str | None, notify: Notify) -> Case | str:
    """Read it as a case whose broken version is an empty file, or say why that cannot be done."""
    name = folder.resolve().name
    if id_fault(name):
        name = re.sub(r"[^A-Za-z0-9]+", "-", name)[:80].strip("-")
    name = "assignment" if id_fault(name) else name
    story = {"title": name, "contract": "Pass the checks.", "root_cause": "-", "repair": "-"}
    try:
        case, _ = read_folder(
            folder, encoding, lambda m: notify(f"{folder}/{m}"), {"id": name} | story
        )
    except RecordError as error:
        place = ":".join(str(part) for part in (error.file, error.line) if part)
        return f"is invalid: {place}: {error}" if place else f"is invalid: {error}"
    assert isinstance(case, Case)
    return case
