"""Tell which files of a folder belong to its case, and which are passed over as clutter."""

import contextlib
import os
import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from faultbook.base.text import clip
from faultbook.records import limits
from faultbook.records.decoding import read_bytes, skim_text
from faultbook.records.names import is_clutter
from faultbook.records.problems import RecordError

CASE_FILES = ("case.yml", "case.yaml")

FOLDER_SIZE = limits.RECORD_SIZE // 2  # its JSON form is larger, and must be readable too

_TOOL_FOLDERS = ("__pycache__", "__macosx", ".git")
_TOOL_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")
_LITTER = re.compile(r"\.ds_store|\._.*|thumbs\.db|desktop\.ini|.*\.(sw[op]|pyc)", re.IGNORECASE)


def is_case_folder(names: list[str]) -> bool:
    """Recognise a case folder, even without its case.yml, so that the lack is reported."""
    lower = {name.lower() for name in names}
    return not lower.isdisjoint(CASE_FILES) or {"broken.py", "fixed.py"} <= lower


def folder_files(folder: Path) -> list[str]:
    """List every file that could belong to the case, clutter too, by its path in the folder."""
    found = []
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        place = here.relative_to(folder).as_posix()
        is_tools = is_clutter_path(place) and any(name in files for name in _TOOL_MARKERS)
        if here != folder and (is_tools or is_case_folder(files)):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name.lower() not in _TOOL_FOLDERS]
        links = [name for name in folders if (here / name).is_symlink()]
        found += [f"{place}/{name}".removeprefix("./") for name in files + links]
    return sorted(found)


def case_file_text(folder: Path) -> str:
    """Read what can be made out of a case.yml, however damaged it is."""
    with contextlib.suppress(OSError, RecordError):
        names = [name for name in os.listdir(folder) if name.lower() in CASE_FILES]
        return "".join(map(skim_text, read_files(folder, names).values()))
    return ""


def is_clutter_path(path: str) -> bool:
    return any(map(is_clutter, path.split("/")))


def included(names: Collection[str], include: Iterable[str]) -> list[str]:
    """Find the files that `include` lists, by themselves or by a folder that holds them."""
    found, errors = [], []
    for index, written in enumerate(include):
        path = posixpath.normpath(written.replace("\\", "/"))
        if path in names:
            found.append(path)
        elif below := [name for name in names if name.startswith(f"{path}/")]:
            found += [name for name in below if not _is_litter(name)]
        else:
            cause = f"`{clip(written, 100)}` is not a file or folder within the case folder"
            errors.append(RecordError(cause, field=("include", index)))
    if errors:
        raise RecordError.of_all(errors)
    return found


def read_files(folder: Path, names: Iterable[str], room: int = FOLDER_SIZE) -> dict[str, bytes]:
    contents = {}
    for name in names:
        try:
            contents[name] = _read_inside(folder, name)
        except RecordError as error:
            error.file = name
            raise
        room -= len(contents[name])
        if room < 0:
            raise RecordError(f"exceeds the limit of {FOLDER_SIZE // limits.MIB} MiB")
    return contents


def passed_over(folder: Path, helpers: Collection[str]) -> dict[str, bytes]:
    """Read the clutter that the code might take for helpers. What cannot be read is left empty."""
    names = [
        name
        for name in folder_files(folder)
        if is_clutter_path(name) and name not in helpers and not _is_litter(name)
    ]
    contents: dict[str, bytes] = {}
    room = FOLDER_SIZE
    for name in sorted(names, key=lambda name: name.count("/"))[: limits.HELPER_FILES]:
        try:
            contents |= read_files(folder, [name], room)
            room -= len(contents[name])
        except RecordError:
            contents[name] = b""
    return contents


def _is_litter(path: str) -> bool:
    """Tell whether a desktop or an editor left this file, so that no code can mean to read it."""
    return _LITTER.fullmatch(posixpath.basename(path)) is not None


def _read_inside(folder: Path, name: str) -> bytes:
    path = folder / name
    # A link could publish any file of the machine that builds the site.
    if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise RecordError("is a link that leads out of the case folder")
    if not path.is_file():
        raise RecordError("is not an ordinary file")
    return read_bytes(path, limits.RECORD_SIZE)
