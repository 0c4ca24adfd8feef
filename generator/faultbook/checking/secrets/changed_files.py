"""Find the secrets in the ordinary files that a case's versions change, which its page shows."""

import re
from collections.abc import Iterator
from dataclasses import replace

from faultbook.base.redaction import is_secret_name, looks_random
from faultbook.records.decoding import skim_text
from faultbook.records.folder_files import CASE_FILES
from faultbook.records.secret_files import key_lines
from faultbook.records.secrets import Secrets
from faultbook.repositories.checkout import Change
from faultbook.repositories.entries import Entry, GitTree, changed_paths
from faultbook.repositories.following import present_path
from faultbook.repositories.history import History
from faultbook.repositories.overlay import changed_code

_MAX_FILE_BYTES = 2_000_000
_MARKS_OF_RECORDS = tuple(f"/{name}" for name in (*CASE_FILES, ".case.schema.json"))
# As in `KEY = "…"` and `getenv("KEY", "…")`. Without quotes, a value in Python is no literal.
_QUOTED = re.compile(
    r"""(?<![\w.-])(?=[\w.-]++["']?[ \t]*+[:=]|[A-Z\d_]++["'],)([\w.-]++)["']?[ \t]*+.\s*+"""
    r"""b?["']([^\s"']{8,200}+)["']"""
)
_BARE = re.compile(r"""(?m)(?<![\w.-])([\w.-]++)[ \t]*+[:=][ \t]*+([^\s"'$(]{8,200}+)\r?$""")
_LIKE_A_KEY = re.compile(r"(?!\W*\d+\.\d)(?=.*[A-Za-z]).*\d")  # letters and digits, but no version


def with_changes_of(history: History, origin: Change | None, known: Secrets) -> Secrets:
    """Add what only the whole files tell, and a hunk or a run's output no longer does."""
    found, binaries = [known], list[tuple[str, str]]()
    for change in filter(None, [*history.changes.values(), origin]):
        for path in changed_paths(change.before, change.after):
            old, new = texts = [
                _text_of(t.entries.get(path)) for t in (change.before, change.after)
            ]
            found += map(_in_urls_and_keys, texts)
            if not history.repository.is_test_file(path):  # whose keys are made up
                found.append(Secrets(credentials=frozenset(_hard_coded(path, old, new))))
            binaries += [(path, text) for text in texts if "\0" in text or "\ufffd" in text]
    found.append(Secrets(casebook=tuple(_former_records(history, origin))))
    for tree in (origin.before, origin.after) if origin else ():
        found.append(keys_dropped_since(tree, history))
    secrets = Secrets.of_all(found)
    tainted = (path for path, text in binaries if secrets.mask_source(text) != text)
    return replace(secrets, binaries=frozenset(history.prefix + path for path in tainted))


def keys_dropped_since(old: GitTree, history: History) -> Secrets:
    """Find the keys in an older commit's code, as if the fix had changed all that differs."""
    fixed, keys = history.changes["fixed"].after, set[str]()
    for path in changed_code(old, fixed, history.repository):
        if _named_keys(path, text := _text_of(old.entries.get(path))):
            keys.update(
                _hard_coded(
                    path, text, _text_of(fixed.entries.get(present_path(path, fixed) or ""))
                )
            )
    return Secrets(credentials=frozenset(keys))


def _text_of(entry: Entry | None) -> str:
    return skim_text(entry.read()) if entry and entry.size <= _MAX_FILE_BYTES else ""


def _in_urls_and_keys(text: str) -> Secrets:
    keys = frozenset(text[start:end] for start, end in key_lines(text))
    return Secrets(credentials=keys).with_credentials_of([text])


def _hard_coded(path: str, old: str, new: str) -> Iterator[str]:
    """Find each key that looks random, or that the change took out: no clone has its new home."""
    before, after = _named_keys(path, old), _named_keys(path, new)
    kept = {name for name, _ in after}
    for name, value in before | after:
        if looks_random(value) or (name not in kept and value not in new):
            yield value


def _named_keys(path: str, text: str) -> set[tuple[str, str]]:
    pairs = _QUOTED.findall(text) + ([] if path.endswith(".py") else _BARE.findall(text))
    return {
        (name, value)
        for name, value in pairs
        if is_secret_name(name) and _LIKE_A_KEY.match(value) and "://" not in value
    }


def _former_records(history: History, origin: Change | None) -> Iterator[str]:
    """Find where the records lay before the casebook was moved. Some may be private."""
    for tree in history.all_trees + ([origin.before, origin.after] if origin else []):
        for path in (path for path in tree.entries if path.endswith(_MARKS_OF_RECORDS)):
            if folder := re.match(r"(.*/)?records/", path):
                yield history.prefix + folder[0]
