"""The pages that are about many records: the lists, and the overview."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from faultbook.records.catalog import Heading
from faultbook.records.hashes import digest_of
from faultbook.site import urls
from faultbook.site.theme import Theme

PAGE_SIZE = 100


class Published(NamedTuple):
    heading: Heading
    status: str
    day: str | None
    marks: str = ""  # of a submission: the state of each check, between spaces


class Cluster(NamedTuple):
    """A category or a group."""

    name: str
    url: str | None
    statuses: dict[str, int]
    total: int


class ListPage(NamedTuple):
    url: str
    key: str  # changes whenever the content does
    render: Callable[[], bytes]


def in_id_order(published: Sequence[Published]) -> list[Published]:
    """Sort by id, with FA-9 before FA-10."""
    number = re.compile(r"\d+")
    return sorted(published, key=lambda p: number.sub(lambda n: n[0].zfill(20), p.heading.key))


def list_pages(theme: Theme, published: Sequence[Published]) -> Iterator[ListPage]:
    cases = [entry for entry in published if entry.heading.kind == "case"]
    submissions = [entry for entry in published if entry.heading.kind == "submission"]
    by_category = _clusters(cases, lambda heading: heading.category, urls.category_url)
    by_group = _clusters(cases, lambda heading: heading.group, urls.group_url)
    categories = [cluster for cluster, _ in by_category]
    unsorted = [entry for entry in cases if not entry.heading.category]
    pages = functools.partial(_paginated, theme, sections=(bool(by_group), bool(submissions)))
    health = _cluster("All cases", None, cases)

    yield from pages("cases.html", urls.CASES, "Cases", cases, health=health, categories=categories)
    rows = categories + [_cluster("No category", None, unsorted)] * bool(unsorted)
    widest = max((row.total for row in rows), default=1)
    yield from pages(
        "overview.html", urls.CATEGORIES, "Overview", rows, health=health, widest=widest
    )
    if by_group:
        yield from pages("groups.html", urls.GROUPS, "Groups", [group for group, _ in by_group])
    if submissions:
        yield from pages("list.html", urls.SUBMISSIONS, "Submissions", submissions)
    for kind, clusters in (("Category", by_category), ("Group", by_group)):
        for cluster, members in clusters:
            yield from pages(
                "list.html", cluster.url or "", cluster.name, members, kind=kind, health=cluster
            )


def _clusters(
    cases: Sequence[Published],
    name_of: Callable[[Heading], str | None],
    url_of: Callable[[str], str],
) -> list[tuple[Cluster, list[Published]]]:
    """Group the cases by name. Names that differ only in case or punctuation share a page."""
    members = defaultdict(list)
    for entry in cases:
        if name := name_of(entry.heading):
            members[url_of(name)].append(entry)
    return [
        (_cluster(name_of(found[0].heading) or "", url, found), found)
        for url, found in sorted(members.items())
    ]


def _cluster(name: str, url: str | None, members: Sequence[Published]) -> Cluster:
    return Cluster(name, url, dict(Counter(entry.status for entry in members)), len(members))


def _paginated(
    theme: Theme,
    template: str,
    url: str,
    title: str,
    items: Sequence[Published] | Sequence[Cluster],
    *,
    sections: tuple[bool, bool],
    **first_page: Any,
) -> Iterator[ListPage]:
    last = max(1, -(-len(items) // PAGE_SIZE))
    for number in range(1, last + 1):
        shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        # Only the first page counts statuses, so that one edit does not change every page.
        context = {k: v for k, v in first_page.items() if number == 1 or k in ("kind", "widest")}
        context |= {"list_url": url, "name": title, "number": number, "last": last}
        context |= {"has_groups": sections[0], "has_submissions": sections[1]}
        contents = [
            (i.heading.digest, i.heading.title, i.status, i.marks)
            if isinstance(i, Published)
            else i
            for i in shown
        ]
        page_url = urls.numbered(url, number)
        page_title = title if number == 1 else f"{title}, page {number}"
        render = functools.partial(
            theme.page,
            template,
            page_url,
            page_title,
            f"{page_title}: {theme.site_name}",
            items=shown,
            **context,
        )
        yield ListPage(page_url, digest_of(repr((template, context, contents))), render)
