"""Apply a patch that plain `git apply` refuses, in the ways that SWE-bench's harness tries next.

Those are `git apply --3way`, and `patch --fuzz=5`. Its `git apply --reject` between them fails
wherever the plain command does.
"""

import contextlib
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from faultbook.records.decoding import original_bytes
from faultbook.records.patch_text import joined, parts_of
from faultbook.repositories.entries import (
    LINK,
    Entries,
    Entry,
    is_plain_path,
    overlaid,
    read_entry,
    write_entry,
)
from faultbook.repositories.git import Git
from faultbook.repositories.model import PatchError, RepositoryError
from faultbook.repositories.patches import limit_memory, scratch_folder, scratch_git

_NAMING_LINE = re.compile(r"(?m)^[ \tX]*(?:---|\+\+\+|\*\*\*|diff|Index:) .*")
_MAKES_A_LINK = re.compile(r"(?m)^[ \tX]*(old|new|deleted|index) .*\b12[0-7]{4}\b")
_OLD_BLOB = re.compile(r"(?m)^index ([0-9a-f]{4,64})\.\.")
# Named outright, or a patch could bring a `.git` whose settings run commands.
_GIT_DIR = ("--git-dir=../git", "--work-tree=.")
_PATCH = ("patch", "--batch", "--forward", "--fuzz=5", "-p1")
_NO_OTHER_FILES = ("--no-backup-if-mismatch", "--reject-file=-", "--get=0")
_FORMS = {"--context": rb"(?m)^\*{15}", "--normal": rb"(?m)^[\d,]+[acd][\d,]+\r?\n[<>]"}
_SECONDS = 60


def apply_loosely(
    entries: Entries, patch: str, prefix: str, git: Git, algorithm: str
) -> dict[str, Entry] | None:
    """Give the patched entries, or None if every way fails."""
    if _MAKES_A_LINK.search(patch):  # `patch` has been led out of its folder by links
        return None
    preamble, parts = parts_of(patch)
    inside = [part for part in parts if all(path.startswith(prefix) for path in part.paths)]
    data = original_bytes(joined(preamble, inside))
    names = "\n".join([*_NAMING_LINE.findall(patch), *(p for part in inside for p in part.paths)])
    named = {p: entry for p, entry in entries.items() if entry.mode != LINK and prefix + p in names}
    found = filter(None, map(git.read, set(_OLD_BLOB.findall(patch)[:1000])))
    blobs = [content for kind, content in found if kind == "blob"]
    ways: list[Callable[[Path], None]] = [
        lambda work: _apply_or_merge(work, data, blobs),
        lambda work: _apply_with_fuzz(work, data),
    ]
    for way in ways:
        with scratch_folder() as folder, contextlib.suppress(PatchError):
            (root := folder / "work" / prefix).mkdir(parents=True)
            scratch_git(
                folder, "init", "--bare", "--template=", f"--object-format={algorithm}", "git"
            )
            for path, entry in named.items():
                write_entry(root / path, entry)
            way(folder / "work")
            untouched = {path: entry for path, entry in entries.items() if path not in named}
            return overlaid(untouched, _entries_in(root, algorithm))
    return None


def _apply_or_merge(work: Path, patch: bytes, blobs: list[bytes]) -> None:
    with contextlib.suppress(PatchError):  # as it was written, which the plain form is not
        scratch_git(work, *_GIT_DIR, "apply", stdin=patch, blame_patch=True)
        return
    stream = b"".join(b"blob\ndata %d\n%b\n" % (len(blob), blob) for blob in blobs)
    scratch_git(work, *_GIT_DIR, "fast-import", "--quiet", stdin=stream)
    scratch_git(work, *_GIT_DIR, "add", "--all", "--force")
    scratch_git(work, *_GIT_DIR, "apply", "--3way", stdin=patch, blame_patch=True)


def _apply_with_fuzz(work: Path, patch: bytes) -> None:
    # Left to choose, it would hand a script to `ed`.
    form = next((f for f, mark in _FORMS.items() if re.search(mark, patch)), "--unified")
    try:
        process = subprocess.Popen(
            [*_PATCH, *_NO_OTHER_FILES, form],
            cwd=work,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError as error:
        message = "git cannot apply the patch, and GNU `patch`, which might, is not installed"
        raise RepositoryError(message) from error
    with process:
        limit_memory(process)
        try:
            _, errors = process.communicate(patch, _SECONDS)
        except subprocess.TimeoutExpired as error:
            process.kill()
            raise RepositoryError(f"`patch` did not end in {_SECONDS} s") from error
    if b"No space left" in errors:
        raise RepositoryError("`patch` failed: the disk is full")
    if process.returncode:  # it says so too if a part of the change was there already
        scratch_git(work, *_GIT_DIR, "apply", "--check", "-R", stdin=patch, blame_patch=True)


def _entries_in(root: Path, algorithm: str) -> dict[str, Entry]:
    paths = (path.relative_to(root).as_posix() for path in root.rglob("*"))
    read = {path: read_entry(root, path, algorithm) for path in paths if is_plain_path(path)}
    return {path: entry for path, entry in read.items() if entry}
