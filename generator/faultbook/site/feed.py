"""The Atom feed: the bugs that are back, and the newest fixes."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from faultbook.site.pages.published import Published, newest_first
from faultbook.site.theme import Theme

_MAX_FIXES = 50
_EPOCH = datetime.fromtimestamp(0, UTC)


class Entry(NamedTuple):
    id: str
    case: Published
    is_back: bool
    time: datetime


def atom_feed(theme: Theme, published: Sequence[Published]) -> bytes:
    """Write the feed. Nothing in it is the build's own time, so a rebuild brings no news."""
    cases = newest_first(case for case in published if case.brief and case.is_a_bug)
    back = [case for case in cases if case.brief and case.brief.back_on]
    fixes = [case for case in cases if case.fixed_at][:_MAX_FIXES]
    entries = [_entry(case, is_back=True) for case in back]
    entries += [_entry(case, is_back=False) for case in fixes]
    updated = max((entry.time for entry in entries), default=_EPOCH)
    name = _urn(theme.site_url or theme.site_name)
    return theme.render("feed.xml", id=name, updated=updated, entries=entries).encode()


def _entry(case: Published, *, is_back: bool) -> Entry:
    """Give it an id that outlasts a move of the site, and every push while a bug is back."""
    assert case.brief
    time = case.fixed_at or _EPOCH
    if is_back and case.brief.back_on:
        time = max(time, datetime.fromisoformat(case.brief.back_on).replace(tzinfo=UTC))
    # A bug that was mended in a release, and is back once more, is news once more.
    free = [each.tag for each in case.brief.sightings if is_back and each.state == "unaffected"]
    name = _urn(f"{case.brief.repo} {case.heading.key} {case.fixed_at} {is_back} {free[-1:]}")
    return Entry(name, case, is_back, time)


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii(name)).urn
