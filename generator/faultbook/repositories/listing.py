"""Listing the files of a commit, and those of the checkout as it is on disk."""

import contextlib
import os
import posixpath
from collections.abc import Callable
from pathlib import Path

from faultbook.base.folders import SITE_INVENTORY
from faultbook.records.decoding import original_bytes
from faultbook.repositories.entries import (
    LINK,
    SUBMODULE,
    Entry,
    entry_of,
    is_plain_path,
    path_text,
    read_entry,
    require_within_limits,
)
from faultbook.repositories.git import Git
from faultbook.repositories.model import RepositoryError

Wanted = Callable[[str], bool]

# Each lies at the top of its folder.
_MARKS_OF_TOOLS = ("pyvenv.cfg", "CACHEDIR.TAG", SITE_INVENTORY)


class Lister:
    """Lists paths below the folder of its `git`, and within the submodules that are checked out."""

    def __init__(self, git: Git, algorithm: str) -> None:
        self.git = git
        self.algorithm = algorithm
        self._submodules: dict[str, Lister] = {}

    def committed(self, commit: str, wanted: Wanted) -> dict[str, Entry]:
        entries = {}
        for (mode, _, object_id, size), path in _rows(self.git.run("ls-tree", "-rlz", commit)):
            if not wanted(path) or not is_plain_path(path):
                continue
            if mode != SUBMODULE:
                if not size.isdigit():
                    raise self.git.lacks(f"files of the commit {commit[:12]}")
                entries[path] = Entry(mode, object_id, int(size), self.git)
            elif submodule := self._submodule(path):
                if submodule.git.read(object_id) is None:
                    raise RepositoryError(
                        f"the submodule `{submodule.git.name}` lacks the commit {object_id[:12]}: "
                        "fetch its whole history"
                    )
                entries |= _below(path, submodule.committed(object_id, _within(path, wanted)))
        return entries

    def on_disk(self, wanted: Wanted, *, within_submodules: bool) -> dict[str, Entry]:
        """Take the tracked files as `git diff` sees them: as they would be committed.

        So a file that git was told not to look at is the index's, and filters are applied.
        """
        command = ("diff-files", "-z", "--name-only", "--relative", "--ignore-submodules")
        suspects = set(path_text(self.git.run(*command)).split("\0"))
        entries: dict[str, Entry] = {}
        to_read = {}
        for (mode, object_id, _), path in _rows(self.git.run("ls-files", "-sz")):
            if not wanted(path) or not is_plain_path(path):
                continue
            if mode == SUBMODULE:
                if submodule := self._submodule(path):
                    inner = _within(path, wanted)
                    entries |= _below(
                        path,
                        submodule.on_disk(inner, within_submodules=True)
                        if within_submodules and self._is_seen_as_changed(path)
                        else submodule.committed("HEAD", inner),
                    )
                continue
            status = _status(self.git.folder / path)
            indexed = Entry(mode, object_id, status.st_size if status else 0, self.git)
            if path not in suspects:
                entries[path] = indexed
            elif status:
                to_read[path] = indexed
        require_within_limits(len(to_read), sum(entry.size for entry in to_read.values()))
        return entries | self._read(to_read)

    def untracked(self, wanted: Wanted) -> dict[str, Entry]:
        """Take the files that git neither tracks nor ignores, less those that tools made."""
        listing = path_text(self.git.run("ls-files", "-z", "--others", "--exclude-standard"))
        paths = [path for path in listing.split("\0")[:-1] if is_plain_path(path)]
        marks = (posixpath.split(path) for path in paths)
        made = tuple(f"{folder}/" for folder, name in marks if name in _MARKS_OF_TOOLS)
        paths = [p for p in paths if not p.startswith(made) and "/__pycache__/" not in f"/{p}"]
        paths = list(filter(wanted, paths))  # only now, as a mark need not be wanted itself
        statuses = filter(None, (_status(self.git.folder / path) for path in paths))
        require_within_limits(len(paths), sum(status.st_size for status in statuses))
        entries = {}
        for path in paths:
            with contextlib.suppress(FileNotFoundError):  # such as an editor's, a moment ago
                entries[path] = read_entry(self.git.folder, path, self.algorithm)
        found = {path: entry for path, entry in entries.items() if entry}
        for path, submodule in self._submodules.items():
            found |= _below(path, submodule.untracked(_within(path, wanted)))
        return found

    def close(self) -> None:
        self.git.close()
        for submodule in self._submodules.values():
            submodule.close()

    def _read(self, indexed: dict[str, Entry]) -> dict[str, Entry]:
        if not indexed:
            return {}
        trusts_modes = self.git.answer("config", "--type=bool", "core.fileMode") != "false"
        entries = {}
        for path, known in indexed.items():
            entry = read_entry(self.git.folder, path, self.algorithm)
            if entry and entry.mode != LINK:
                entry = entry if trusts_modes else entry._replace(mode=known.mode)
                entry = entry if entry.id == known.id else self._stored(path, entry, known)
            if entry:
                entries[path] = entry
        return entries

    def _stored(self, path: str, entry: Entry, indexed: Entry) -> Entry:
        """Give what git would store for a file: its line endings converted, and filtered."""
        stored_id = self.git.run("hash-object", "--", path).decode().strip()
        if stored_id == indexed.id:
            return indexed._replace(mode=entry.mode)
        if stored_id == entry.id:
            return entry
        stored = self.git.cleaned(path)
        # `git add` keeps the CRLFs of a file that was committed with them. `hash-object` does not.
        if stored == entry.read().replace(b"\r\n", b"\n") and b"\r\n" in indexed.read():
            return entry
        return entry_of(stored, entry.mode, self.algorithm)

    def _is_seen_as_changed(self, submodule: str) -> bool:
        """Ask git, which may have been told to `ignore` the edits within a submodule."""
        return bool(self.git.run("diff-files", "--name-only", "--", f":(literal){submodule}"))

    def _submodule(self, path: str) -> "Lister | None":
        folder = self.git.folder / path
        if path not in self._submodules:
            if not (folder / ".git").exists() or folder.resolve() != folder:
                return None
            self._submodules[path] = Lister(Git(folder, f"{self.git.name}/{path}"), self.algorithm)
        return self._submodules[path]


def _rows(output: bytes) -> list[tuple[list[str], str]]:
    """Split git's `fields<TAB>path<NUL>` rows."""
    rows = (row.partition("\t") for row in path_text(output).split("\0")[:-1])
    return [(fields.split(), path) for fields, _, path in rows]


def _status(file: Path) -> os.stat_result | None:
    try:
        return os.lstat(original_bytes(str(file)))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _within(folder: str, wanted: Wanted) -> Wanted:
    return lambda path: wanted(f"{folder}/{path}")


def _below(folder: str, entries: dict[str, Entry]) -> dict[str, Entry]:
    return {f"{folder}/{path}": entry for path, entry in entries.items()}
