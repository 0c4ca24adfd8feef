"""How a case differs from an earlier edition of itself."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from faultbook.text import clip, count

ChangeKind = Literal[
    "url_dies",
    "removed",
    "checks_removed",
    "checks_changed",
    "withdrawn",
    "superseded",
    "made_private",
    "made_public",
    "renamed",
    "added",
]  # the gravest first

_NAMES_SHOWN = 10


class Change(NamedTuple):
    kind: ChangeKind
    subject: str  # a case's id, or a URL
    details: str = ""
    is_private: bool = False  # whether it tells of a private edition


class Changes(NamedTuple):
    base: str  # the id of the commit that the casebook was compared with
    items: list[Change]

    def without_private(self) -> "Changes":
        """Say of each change to a private case only what kind it is."""
        items = [Change(c.kind, "a private case") if c.is_private else c for c in self.items]
        return Changes(self.base, items)


class CheckDigest(NamedTuple):
    name: str
    digest: str  # of what it asks and what it expects


class Edition(NamedTuple):
    """What a reviewer should hear of a case, if it changes."""

    withdrawn: str | None = None
    superseded: str | None = None
    written: Sequence[CheckDigest] = ()  # the checks and the tests that the record lists
    observed: Sequence[CheckDigest] | None = None  # those that its fixed version makes, if it runs


def changes_of_case(name: str, old: Edition, new: Edition) -> Iterator[Change]:
    if new.withdrawn and not old.withdrawn:
        yield Change("withdrawn", name, clip(new.withdrawn.strip(), 200))
    if new.superseded and not old.superseded:
        yield Change("superseded", name, clip(new.superseded.strip(), 200))
    before, after = old.written, new.written
    if old.observed is not None and new.observed is not None:
        before, after = old.observed, new.observed
    # By content first: checks without names are numbered, and a removal renumbers the rest.
    names_of_new = Counter(check.name for check in _unmatched(after, before))
    changed: list[str] = []
    removed: list[str] = []
    for check in _unmatched(before, after):
        names_of_new[check.name] -= 1
        (changed if names_of_new[check.name] >= 0 else removed).append(check.name)
    if removed:
        yield Change("checks_removed", name, _some_of(removed, len(before)))
    if changed:
        yield Change("checks_changed", name, _some_of(changed, len(before)))


def _unmatched(ours: Sequence[CheckDigest], theirs: Sequence[CheckDigest]) -> Iterator[CheckDigest]:
    spare, same = Counter(check.digest for check in theirs), set(theirs)
    for check in sorted(ours, key=lambda check: check not in same):
        spare[check.digest] -= 1
        if spare[check.digest] < 0:
            yield check


def _some_of(names: Sequence[str], total: int) -> str:
    shown = ", ".join(clip(name, 100) for name in names[:_NAMES_SHOWN])
    more = f", and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
    return f"{len(names):,} of {count(total, 'check')} ({shown}{more})"
