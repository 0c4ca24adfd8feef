"""What a version of a repository itself changed, laid out for the templates."""

from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from faultbook.base.redaction import REDACTED
from faultbook.base.syntax import spans_in
from faultbook.records.decoding import declared_encoding, original_bytes
from faultbook.records.model import Role
from faultbook.records.secret_files import is_secret_file
from faultbook.records.secrets import Secrets
from faultbook.repositories.entries import Entry, changed_paths
from faultbook.repositories.history import History
from faultbook.repositories.model import Commit
from faultbook.site.pages.listings import Code, DiffRow, diff

# With these, a fix in a module of any size leaves its page under 100 KB.
_MAX_ROWS = 300
_MAX_FILES = 30
_MAX_FILE_BYTES = 2_000_000


class Hunk(NamedTuple):
    within: list[str]  # the functions or classes in which its changes lie
    rows: list[DiffRow]


class FileChange(NamedTuple):
    path: str
    url: str | None
    how: str  # "added", "removed" or ""
    hunks: list[Hunk]
    is_whole: bool  # whether the hunks are all of it
    is_secret: bool


class Patch(NamedTuple):
    commit: Commit | None  # None for a patch file
    url: str | None
    follows_broken: bool
    files: list[FileChange]  # Python first, and no tests
    more_files: int


def patch_of(history: History, role: Role, secrets: Secrets) -> Patch:
    change = history.changes[role]
    paths = changed_paths(change.before, change.after)
    paths = [path for path in paths if not history.repository.is_test_file(path)]
    paths = [path for path in paths if not (history.prefix + path).startswith(secrets.casebook)]
    paths.sort(key=lambda path: not path.endswith(".py"))
    files, room = [], _MAX_ROWS
    # By content, since such a file may have been renamed.
    entries = (*change.before.entries.items(), *change.after.entries.items())
    secret_ids = {entry.id for path, entry in entries if is_secret_file(path) and entry.size}
    for path in paths[:_MAX_FILES]:
        old, new = change.before.entries.get(path), change.after.entries.get(path)
        is_secret = any(entry and entry.id in secret_ids for entry in (old, new))
        hunks = _hunks(path, old, new, secrets) if room and not is_secret else None
        if hunks == [] and old and new and old.id != new.id:  # the masks hid the difference
            is_secret = REDACTED in shown_text(path, new.read(), secrets)
        shown = []
        for hunk in hunks or ():
            if room:
                shown.append(Hunk(hunk.within, hunk.rows[:room]))
                room -= len(shown[-1].rows)
        url = file_url(history, change.commit, path) if new and not is_secret else None
        how = "added" if old is None else "removed" if new is None else ""
        files.append(FileChange(path, url, how, shown, shown == hunks, is_secret))
    return Patch(
        commit=change.commit and _quotable(change.commit, secrets),
        url=commit_url(history, change.commit),
        follows_broken=change.follows_broken,
        files=files,
        more_files=len(paths) - len(files),
    )


def commit_url(history: History, commit: Commit | None) -> str | None:
    url = history.repository.url
    return f"{url}/commit/{commit.id}" if url and commit else None


def file_url(history: History, commit: Commit | None, path: str) -> str | None:
    """Link to a file as a commit has it. GitLab and Gitea follow GitHub's form of the address."""
    url = history.repository.url
    if not url or not commit or path in dict(history.repository.files):
        return None
    return f"{url}/blob/{commit.id}/{quote(original_bytes(history.prefix + path))}"


def _quotable(commit: Commit, secrets: Secrets) -> Commit:
    return replace(commit, message=secrets.mask_source(commit.message))


def shown_text(path: str, content: bytes, secrets: Secrets) -> str:
    """Give a repository's file as a page may show it."""
    declared = declared_encoding(content) if path.endswith(".py") else None
    return secrets.mask_file(path, content.decode(declared or "utf-8", "replace"))


def _hunks(path: str, old: Entry | None, new: Entry | None, secrets: Secrets) -> list[Hunk] | None:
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
        hunks.append(Hunk([name for name in dict.fromkeys(names) if name][:3], rows))
    return hunks
