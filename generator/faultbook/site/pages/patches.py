"""What a version of a repository itself changed, laid out for the templates."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from faultbook.base.redaction import REDACTED
from faultbook.base.syntax import spans_in
from faultbook.records.decoding import declared_encoding, original_bytes
from faultbook.records.hashes import text_hash
from faultbook.records.model import Role
from faultbook.records.secret_files import is_secret_file
from faultbook.records.secrets import Secrets
from faultbook.repositories.checkout import Change
from faultbook.repositories.entries import Entry, changed_paths
from faultbook.repositories.history import History
from faultbook.repositories.hunks import Hunk
from faultbook.repositories.model import Commit
from faultbook.site.pages.listings import Code, DiffRow, diff

# With these, a fix in a module of any size leaves its page under 100 KB, but for what it needs.
_MAX_ROWS = 300
_MAX_NEEDED_ROWS = 1000
_MAX_FILES = 30
_MAX_FILE_BYTES = 2_000_000


class ShownHunk(NamedTuple):
    within: list[str]  # the functions or classes in which its changes lie
    rows: list[DiffRow]


class FileChange(NamedTuple):
    path: str
    anchor: str  # with which those of its lines start
    url: str | None
    how: str  # "added", "removed" or ""
    hunks: list[ShownHunk]
    is_whole: bool  # whether no row was left out
    is_secret: bool


class Patch(NamedTuple):
    commit: Commit | None  # None for a patch file
    url: str | None
    files: Sequence[FileChange]  # Python first, and no tests
    follows_broken: bool = True
    more_files: int = 0
    rest: Sequence[FileChange] = ()  # where it is known that the checks need only `files`


def patch_of(
    history: History, role: Role, secrets: Secrets, needed: Collection[Hunk] = ()
) -> Patch:
    change, wanted = history.changes[role], {hunk.path for hunk in needed}
    paths = shown_paths(history, change, secrets)
    paths.sort(key=lambda path: (path not in wanted, not path.endswith(".py")))
    shown = paths[: max(_MAX_FILES, len(wanted))]
    changes = (file_change(history, change, path, secrets, role) for path in shown)
    if needed:
        halves = [_divided(file, history.hunks.all, needed) for file in changes]
        files = within_room((first for first, _ in halves if first), _MAX_NEEDED_ROWS)
        rest = within_room((second for _, second in halves if second), _MAX_ROWS)
    else:
        files, rest = within_room(changes, _MAX_ROWS), []
    return Patch(
        commit=change.commit and quotable(change.commit, secrets),
        url=commit_url(history, change.commit),
        files=files,
        follows_broken=change.follows_broken,
        more_files=len(paths) - len(shown),
        rest=rest,
    )


def shown_paths(history: History, change: Change, secrets: Secrets) -> list[str]:
    return [
        path
        for path in changed_paths(change.before, change.after)
        if not history.repository.is_test_file(path)
        and not (history.prefix + path).startswith(secrets.casebook)
    ]


def file_change(
    history: History, change: Change, path: str, secrets: Secrets, name: str
) -> FileChange:
    """Lay out one file of a change. Its anchors start with the `name`."""
    old, new = change.before.entries.get(path), change.after.entries.get(path)
    ids = {entry.id for entry in (old, new) if entry and entry.size}
    # By content, since such a file may have been renamed.
    entries = (*change.before.entries.items(), *change.after.entries.items())
    is_secret = any(entry.id in ids and is_secret_file(other) for other, entry in entries)
    hunks = None if is_secret else _hunks(path, old, new, secrets)
    if hunks == [] and old and new and old.id != new.id:  # the masks hid the difference
        is_secret = REDACTED in shown_text(path, new.read(), secrets)
    url = file_url(history, change.commit, path) if new and not is_secret else None
    how = "added" if old is None else "removed" if new is None else ""
    return FileChange(
        path, anchor_for(name, path), url, how, hunks or [], hunks is not None, is_secret
    )


def anchor_for(name: str, path: str) -> str:
    """Name a file by its path alone, so that a link to a line outlasts changes to the page."""
    return f"{name}-{text_hash(path)[:6]}-"


def within_room(files: Iterable[FileChange], room: int) -> list[FileChange]:
    """Keep this many rows, from the first file on."""
    cut = []
    for file in files:
        hunks = []
        for hunk in file.hunks:
            if room:
                hunks.append(ShownHunk(hunk.within, hunk.rows[:room]))
                room -= len(hunks[-1].rows)
        cut.append(file._replace(hunks=hunks, is_whole=file.is_whole and hunks == file.hunks))
    return cut


def _divided(
    file: FileChange, hunks: Sequence[Hunk], needed: Collection[Hunk]
) -> tuple[FileChange | None, FileChange | None]:
    """Give the part of a file's change that the checks need, and the rest."""
    own = [hunk for hunk in hunks if hunk.path == file.path]
    wanted = [hunk for hunk in own if hunk in needed]
    if not wanted or wanted == own:
        return (file, None) if wanted else (None, file)

    def is_needed(shown: ShownHunk) -> bool:
        return any(
            row.number - 1 in ((hunk.old if row.kind == "removed" else hunk.new) or ())
            for row in shown.rows
            for hunk in wanted
        )

    first, second = ([h for h in file.hunks if is_needed(h) == side] for side in (True, False))
    return file._replace(hunks=first), file._replace(hunks=second) if second else None


def commit_url(history: History, commit: Commit | None) -> str | None:
    url = history.repository.url
    return f"{url}/commit/{commit.id}" if url and commit else None


def file_url(history: History, commit: Commit | None, path: str) -> str | None:
    """Link to a file as a commit has it. GitLab and Gitea follow GitHub's form of the address."""
    url = history.repository.url
    if not url or not commit or path in dict(history.repository.files):
        return None
    return f"{url}/blob/{commit.id}/{quote(original_bytes(history.prefix + path))}"


def quotable(commit: Commit, secrets: Secrets) -> Commit:
    return replace(commit, message=secrets.mask_source(commit.message))


def shown_text(path: str, content: bytes, secrets: Secrets) -> str:
    """Give a repository's file as a page may show it."""
    declared = declared_encoding(content) if path.endswith(".py") else None
    return secrets.mask_file(path, content.decode(declared or "utf-8", "replace"))


def _hunks(
    path: str, old: Entry | None, new: Entry | None, secrets: Secrets
) -> list[ShownHunk] | None:
    """Give None for a file that is too large to compare, or is not text."""
    if any(entry and entry.size > _MAX_FILE_BYTES for entry in (old, new)):
        return None
    before, after = (shown_text(path, e.read(), secrets) if e else "" for e in (old, new))
    if "\0" in before or "\0" in after:
        return None
    is_python = path.endswith((".py", ".pyi"))
    stretches = diff(Code(before, is_python=is_python), Code(after, is_python=is_python))
    sides = {"removed": before, "added": after} if is_python and before and after else {}
    definitions = {kind: spans_in(source) for kind, source in sides.items()}
    hunks = []
    for rows in (stretch.rows for stretch in stretches if stretch.rows):
        names = (
            next((name for name, lines in definitions.get(row.kind, ()) if row.number in lines), "")
            for row in rows
        )
        hunks.append(ShownHunk([name for name in dict.fromkeys(names) if name][:3], rows))
    return hunks
