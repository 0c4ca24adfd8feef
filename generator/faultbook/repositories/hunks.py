"""A change as a list of hunks, any of which can be made without the others."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from faultbook.base.alignment import changes_between
from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.changelogs import is_news
from faultbook.repositories.entries import (
    LINK,
    Entry,
    GitTree,
    changed_paths,
    entry_of,
    tree_of,
)
from faultbook.repositories.overlay import with_files_of

_SHARED_CONTEXT = 6  # as in `git diff`, changes with no more lines between them are one hunk
_MAX_FILE_BYTES = 2_000_000
_PROSE = re.compile(r"(?i).*\.(md|rst|adoc)|(.*/)?(authors|contributors|readme|thanks)(\.txt)?")
_DECLARES = re.compile(
    r"(.*/)?(pyproject\.toml|setup\.(py|cfg)|Pipfile|.*\.lock|requirements.*\.(txt|in))"
)


class Hunk(NamedTuple):
    """Some lines of a file that became others, counted from 0. Without them, the whole file."""

    path: str
    old: range | None = None
    new: range | None = None

    @property
    def is_prose(self) -> bool:
        return is_news(self.path) or bool(_PROSE.fullmatch(self.path))


@dataclass(frozen=True)
class Hunks:
    before: GitTree
    after: GitTree
    paths: Sequence[str]  # the files to divide. The rest of the change is left out.

    @cached_property
    def all(self) -> list[Hunk]:
        shown = (path for path in self.paths if not is_secret_file(path))
        return [hunk for path in shown for hunk in self._hunks_in(path)]

    def counted(self, needed: Collection[Hunk]) -> list[Hunk]:
        """Leave out the changelog and the manual, unless they are needed."""
        return [hunk for hunk in self.all if not hunk.is_prose or hunk in needed]

    def tree_with(self, chosen: Collection[Hunk]) -> GitTree:
        """Make only these hunks, and the changes to secret files, which no patch may hold."""
        left = {hunk.path for hunk in self.all if hunk not in chosen}
        tree = with_files_of(self.after, self.before, set(self.paths) - left)
        partial = {path: self._partly(path, chosen) for path in left & {h.path for h in chosen}}
        # Dependencies are installed as a commit declares them, and never as an edit does.
        declaring = set(filter(_DECLARES.fullmatch, self.paths))
        basis = self.after.basis if declaring and not declaring & left else self.before.basis
        return tree_of({**tree.entries, **partial}, basis)

    def made_in(self, tree: GitTree) -> list[Hunk] | None:
        """Find the hunks that turn `before` into this tree. None if it has other changes."""
        made: list[Hunk] = []
        for path in changed_paths(self.before, tree):
            hunks = [hunk for hunk in self.all if hunk.path == path]
            if _identity(tree.entries.get(path)) == _identity(self.after.entries.get(path)):
                made += hunks  # or none, for a test
            elif len(hunks) > 1 and (found := self._made_in_file(hunks, tree)):
                made += found
            else:
                return None
        return made

    def _hunks_in(self, path: str) -> list[Hunk]:
        old, new = self.before.entries.get(path), self.after.entries.get(path)
        if not (old and new and old.mode == new.mode) or _DECLARES.fullmatch(path):
            return [Hunk(path)]
        if not (_is_text(old) and _is_text(new)):
            return [Hunk(path)]
        spans: list[tuple[range, range]] = []
        for a, b, c, d in changes_between(_lines(self.before, path), _lines(self.after, path)):
            if spans and a - spans[-1][0].stop <= _SHARED_CONTEXT:
                a, c = (side.start for side in spans.pop())
            spans.append((range(a, b), range(c, d)))
        return [Hunk(path, *sides) for sides in spans] or [Hunk(path)]

    def _pieces(self, path: str) -> Iterator[tuple[Hunk, str, str]]:
        """Cut a file before each hunk, and give each piece without its hunk and with it."""
        old, new = _lines(self.before, path), _lines(self.after, path)
        hunks = [hunk for hunk in self.all if hunk.path == path]
        cuts = [
            (hunk.old.start, hunk.new.start)
            for hunk in hunks[1:]
            if hunk.old is not None and hunk.new is not None
        ]
        starts, ends = [(0, 0), *cuts], [*cuts, (len(old), len(new))]
        for hunk, (a, c), (b, d) in zip(hunks, starts, ends, strict=True):
            yield hunk, "".join(old[a:b]), "".join(new[c:d])

    def _partly(self, path: str, chosen: Collection[Hunk]) -> Entry:
        text = "".join(new if hunk in chosen else old for hunk, old, new in self._pieces(path))
        whole = self.after.entries[path]
        algorithm = "sha1" if len(whole.id) == 40 else "sha256"
        return entry_of(text.encode("latin-1"), whole.mode, algorithm)

    def _made_in_file(self, hunks: list[Hunk], tree: GitTree) -> list[Hunk] | None:
        text = "".join(_lines(tree, hunks[0].path))
        readings: dict[int, list[Hunk]] = {0: []}  # by how much of the text they explain
        for hunk, old, new in self._pieces(hunks[0].path):
            readings = {
                done + len(piece): made + more
                for done, made in readings.items()
                for piece, more in ((old, []), (new, [hunk]))
                if text.startswith(piece, done)
            }
        return readings.get(len(text))


def _identity(entry: Entry | None) -> tuple[str, str] | None:
    return entry and (entry.mode, entry.id)


def _is_text(entry: Entry) -> bool:
    return entry.mode != LINK and entry.size <= _MAX_FILE_BYTES and b"\0" not in entry.read()


def _lines(tree: GitTree, path: str) -> list[str]:
    """Split as git does, and keep every byte."""
    return [line.decode("latin-1") for line in io.BytesIO(tree.files.get(path, b""))]
