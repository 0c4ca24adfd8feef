"""A case's releases, laid out for its strip and its table."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from faultbook.evidence.timeline import ReleaseFinding

_SIGNS = {"affected": "✕", "unaffected": "✓", "unknown": "?"}
_TONES = {"affected": "fail", "unaffected": "pass", "unknown": "none"}
_EACH_IN_STRIP = 16  # releases; of more, a stretch with one state shows only its ends
_NAMED_IN_ROW = 60


class ReleaseRow(NamedTuple):
    """One release that was run, or some in a row that were not."""

    first: ReleaseFinding
    tags: list[tuple[str, str]]  # each with its anchor
    more: int

    @property
    def tone(self) -> str:
        return _tone_of(self.first)

    @property
    def words(self) -> str:
        return f"{_SIGNS[self.first.state]} {self.first.state}"


class Chip(NamedTuple):
    anchor: str
    sign: str
    label: str
    meaning: str
    tone: str
    was_run: bool


def anchor_of(tag: str) -> str:
    """Spell a tag so that it needs no escape in a URL, and no other tag is spelt alike."""
    spelt = (c if c.isascii() and (c.isalnum() or c in ".-") else f"_{ord(c):x}_" for c in tag)
    return "release-" + "".join(spelt)


def release_rows(releases: Sequence[ReleaseFinding]) -> Iterator[ReleaseRow]:
    """Give the newest first."""

    def kind(each: ReleaseFinding) -> object:
        return each.commit if each.answer else (each.state, each.has_the_fix)

    for _, group in itertools.groupby(reversed(releases), kind):
        found = list(group)
        half = _NAMED_IN_ROW // 2
        named = found if len(found) <= _NAMED_IN_ROW else found[:half] + found[-half:]
        tags = [(each.tag, anchor_of(each.tag)) for each in named]
        yield ReleaseRow(found[0], tags, len(found) - len(named))


def strip_of(releases: Sequence[ReleaseFinding]) -> Iterator[Chip]:
    """Give the oldest first."""
    for _, group in itertools.groupby(releases, lambda each: each.state):
        stretch = list(group)
        if len(releases) <= _EACH_IN_STRIP or len(stretch) <= 3:
            yield from map(_chip, stretch)
            continue
        first, *between, last = stretch
        gap = _chip(between[-1])._replace(
            label=f"{len(between):,} more",
            meaning=first.state + ", partly inferred" * any(each.is_inferred for each in between),
            was_run=all(each.answer for each in between),
            tone=_tone_of(min(between, key=lambda each: bool(each.answer))),
        )
        yield from (_chip(first), gap, _chip(last))


def _tone_of(release: ReleaseFinding) -> str:
    """Give green only to what a run showed."""
    return (
        "none" if release.is_inferred and release.state == "unaffected" else _TONES[release.state]
    )


def _chip(release: ReleaseFinding) -> Chip:
    state = release.state
    how = "" if release.answer else ", inferred" if release.is_inferred else ", not run"
    anchor, was_run = anchor_of(release.tag), bool(release.answer)
    return Chip(anchor, _SIGNS[state], release.tag, state + how, _tone_of(release), was_run)
