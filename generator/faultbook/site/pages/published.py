"""The records that have a page, and the pages that are about many of them."""

import functools
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from faultbook.records.catalog import Heading
from faultbook.records.hashes import digest_of
from faultbook.site.pages.briefs import Brief
from faultbook.site.theme import Theme


class Published(NamedTuple):
    heading: Heading
    status: str
    day: str | None
    marks: str = ""  # of a submission: the state of each check, between spaces
    brief: Brief | None = None

    @property
    def fixed_at(self) -> datetime | None:
        return self.brief.fixed_at if self.brief else None

    @property
    def is_a_bug(self) -> bool:
        """Tell whether it counts as one. Of a case with a history, only a claim may be refuted."""
        has_history = bool(self.brief and self.brief.is_borne_out)
        return has_history or self.status not in ("withdrawn", "refuted")

    @property
    def content(self) -> tuple[object, ...]:
        """Give what changes whenever its row does."""
        shown = (self.heading.digest, self.heading.title, self.status, self.marks)
        if not (brief := self.brief):
            return shown
        return *shown, brief.day, brief.symptom, brief.area, brief.today, brief.mending()


class ListPage(NamedTuple):
    url: str
    key: str  # changes whenever the content does
    render: Callable[[], bytes]


def list_page(
    theme: Theme, template: str, url: str, title: str, key: object, **context: Any
) -> ListPage:
    """Describe a page. The `key`'s repr changes whenever the context does."""
    description = context.pop("description", f"{title}: {theme.site_name}")
    render = functools.partial(theme.page, template, url, title, description, **context)
    return ListPage(url, digest_of(repr((template, title, key))), render)


def in_id_order(published: Iterable[Published]) -> list[Published]:
    """Sort by id, with FA-9 before FA-10."""
    number = re.compile(r"\d+")
    return sorted(published, key=lambda p: number.sub(lambda n: n[0].zfill(20), p.heading.key))


def newest_first(cases: Iterable[Published]) -> list[Published]:
    """Sort by the time of the fix. Those with none come last, in the order that they had."""
    return sorted(cases, key=lambda case: -case.fixed_at.timestamp() if case.fixed_at else 1)
