"""The pages that are about many records: the lists, and the overview."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from faultbook.records.catalog import Heading
from faultbook.site import urls
from faultbook.site.pages.briefs import TODAY
from faultbook.site.pages.known_bugs import Project, known_bugs_pages
from faultbook.site.pages.periods import fixes_over_time
from faultbook.site.pages.published import ListPage, Published, list_page, newest_first
from faultbook.site.theme import Theme

PAGE_SIZE = 100
_MAX_TROUBLED = 10
_MAX_AREAS = 10
_ON_EVERY_PAGE = ("kind", "widest", "filters")


class Cluster(NamedTuple):
    """A category or a group."""

    name: str
    url: str | None
    statuses: dict[str, int]
    total: int


def list_pages(
    theme: Theme, published: Sequence[Published], projects: Sequence[Project]
) -> Iterator[ListPage]:
    cases = [entry for entry in published if entry.heading.kind == "case"]
    cases = newest_first(cases) if projects else cases
    submissions = [entry for entry in published if entry.heading.kind == "submission"]
    by_category = _clusters(cases, lambda heading: heading.category, urls.category_url)
    by_group = _clusters(cases, lambda heading: heading.group, urls.group_url)
    categories = [cluster for cluster, _ in by_category]
    unsorted = [entry for entry in cases if not entry.heading.category]
    sections = {"has_groups": bool(by_group), "has_submissions": bool(submissions)}
    pages = functools.partial(_paginated, theme, sections=sections, filters=_filters_for(cases))
    health = _cluster("All cases", None, cases)

    yield from pages("cases.html", urls.CASES, "Cases", cases, health=health, categories=categories)
    no_name = "No area" if theme.has_repositories else "No category"
    rows = categories + [_cluster(no_name, None, unsorted)] * bool(unsorted)
    overview: dict[str, Any] = {"widest": max((row.total for row in rows), default=1)}
    overview |= _history(cases) | {"filters": []} if projects else {}
    yield from pages("overview.html", urls.CATEGORIES, "Overview", rows, health=health, **overview)
    if theme.has_repositories:
        yield from known_bugs_pages(theme, projects, **sections)
    if by_group:
        yield from pages("groups.html", urls.GROUPS, "Groups", [group for group, _ in by_group])
    if submissions:
        filters = _filters_for(submissions)
        yield from pages("list.html", urls.SUBMISSIONS, "Submissions", submissions, filters=filters)
    for kind, clusters in (("Category", by_category), ("Group", by_group)):
        for cluster, members in clusters:
            facts: dict[str, Any] = {
                "kind": kind,
                "health": cluster,
                "filters": _filters_for(members),
            }
            yield from pages("list.html", cluster.url or "", cluster.name, members, **facts)


def _filters_for(members: Sequence[Published]) -> list[str]:
    """Name the filters that would have a choice to offer."""
    briefs = [entry.brief for entry in members if entry.brief]
    has_choices = {
        "category": any(entry.heading.category for entry in members),
        "status": True,
        "affects": any(brief.sightings for brief in briefs),
        "current": any(brief.today != "unrun" for brief in briefs),
        "sort": any(brief.fixed_at for brief in briefs),
    }
    return [name for name, is_offered in has_choices.items() if is_offered]


def _history(cases: Sequence[Published]) -> dict[str, Any]:
    """Gather what the overview shows of the cases from repositories."""
    bugs = [case for case in cases if case.is_a_bug]
    live = [(case, case.brief) for case in bugs if case.brief]
    areas = [area for area, _ in _clusters(bugs, lambda h: h.category, urls.category_url)]
    today = {name: [case for case, brief in live if brief.today == name] for name in TODAY}
    return {
        "today": {name: (len(found), found[:_MAX_TROUBLED]) for name, found in today.items()},
        "over_time": fixes_over_time([brief.fixed_at for _, brief in live if brief.fixed_at]),
        "worst_areas": sorted(areas, key=lambda area: -area.total)[:_MAX_AREAS],
    }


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
    sections: dict[str, bool],
    **first_page: Any,
) -> Iterator[ListPage]:
    last = max(1, -(-len(items) // PAGE_SIZE))
    for number in range(1, last + 1):
        shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        # Only the first page counts statuses, so that one edit does not change every page.
        context = {k: v for k, v in first_page.items() if number == 1 or k in _ON_EVERY_PAGE}
        context |= {"list_url": url, "name": title, "number": number, "last": last, **sections}
        key = context, [item.content if isinstance(item, Published) else item for item in shown]
        page_title = title if number == 1 else f"{title}, page {number}"
        page_url = urls.numbered(url, number)
        yield list_page(theme, template, page_url, page_title, key, items=shown, **context)
