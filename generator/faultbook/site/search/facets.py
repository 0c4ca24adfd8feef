"""What the lists are filtered by. Records that are alike in all of it share a cell."""

from array import array
from collections import Counter
from collections.abc import Sequence

from faultbook.evidence.model import STANDINGS
from faultbook.site import urls
from faultbook.site.pages.briefs import TODAY
from faultbook.site.pages.known_bugs import Project, projects_of
from faultbook.site.pages.published import Published
from faultbook.site.search.packing import pack

_SIGNS = {  # by a release's state, and whether that is inferred
    ("affected", False): "a",
    ("affected", True): "i",
    ("unaffected", False): "-",
    ("unaffected", True): "~",
}


def facet_files(records: Sequence[Published]) -> dict[str, bytes]:
    """Describe the cells, and give each record's. assets/search.js reads them."""
    projects = {project.name: project for project in projects_of(records)}
    cells = [
        (p.heading.kind, p.status, p.heading.category, p.brief and _history_of(p, projects))
        for p in records
    ]
    counts = Counter(cells)
    numbers = {cell: number for number, cell in enumerate(counts)}
    header = {
        "cells": [
            (kind, status, category, category and urls.slug(category), count, *(history or ()))
            for (kind, status, category, history), count in counts.items()
        ],
        "statuses": STANDINGS,
        "todays": {name: words for name, (_, words) in TODAY.items()},
        "releases": [
            {"repo": name, "tag": tag, "place": place, "url": urls.known_bugs_url(name, tag)}
            for name, project in projects.items()
            for place, tag in reversed([*enumerate(project.tags)])
        ],
    }
    return {
        "filters.bin": pack(header),
        "facets.bin": pack(None, array("I", map(numbers.__getitem__, cells))),
    }


def _history_of(case: Published, projects: dict[str, Project]) -> tuple[str, str, str]:
    """Give its state today, its repository, and a sign for each release of that."""
    assert case.brief
    if not case.is_a_bug:
        return "", "", ""
    signs = {s.tag: _SIGNS.get((s.state, s.is_inferred), "?") for s in case.brief.sightings}
    tags = projects[case.brief.repo].tags
    return case.brief.today, case.brief.repo, "".join(signs.get(tag, "?") for tag in tags)
