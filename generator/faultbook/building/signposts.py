"""Pages at URLs that have no record's page: redirects, and a preview's excuse."""

import functools
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from faultbook.building.manifest import BuiltRecord
from faultbook.records.catalog import Catalog, Heading, Listing, read_again
from faultbook.records.folder_files import case_file_text
from faultbook.records.hashes import digest_of
from faultbook.records.names import id_fault
from faultbook.site import output, urls
from faultbook.site.pages.known_bugs import Project
from faultbook.site.pages.prose import without_backticks
from faultbook.site.pages.published import ListPage
from faultbook.site.shell import preview_tags
from faultbook.site.theme import Theme

_COPIED = ("badge.svg", "record.json")  # a static host can redirect only a page

_WRITTEN_ID = re.compile(r"""(?:^id|"id")\s*:\s*["']?([\w.-]+)""", re.MULTILINE)


def redirects(theme: Theme, site_dir: Path, aliases: Mapping[str, Heading]) -> Iterator[ListPage]:
    """Make a redirect for each alias. It previews as its case does, since no crawler follows it."""
    for alias, heading in aliases.items():
        url = urls.record_url(heading)
        key = digest_of(repr((heading.id, output.stamp(site_dir, url, ["index.html"]))))
        title = f"{heading.id}: {without_backticks(heading.title)}"
        yield _redirect(theme, urls.case_url(alias), url, key, title, site_dir)


def tag_redirects(theme: Theme, projects: Iterable[Project]) -> Iterator[ListPage]:
    """Lead from a tag with slashes, as release notes would spell its URL, to its page."""
    for project in projects:
        for tag in project.tags:
            if "/" in tag and urls.is_plain_path(tag):
                url = urls.known_bugs_url(project.name, tag)
                yield _redirect(theme, f"{project.url}{tag}/", url, url, f"Known bugs in {tag}")


def copy_to_aliases(site_dir: Path, aliases: Mapping[str, Heading]) -> list[str]:
    """Copy each case's badge and download to its former URLs, and list the copies."""
    copies = []
    for alias, heading in aliases.items():
        for name in _COPIED:
            if (original := site_dir / urls.record_url(heading) / name).is_file():
                copies.append(urls.case_url(alias) + name)
                output.write(site_dir, {copies[-1]: original.read_bytes()})
    return copies


def _redirect(
    theme: Theme, url: str, target: str, key: str, title: str, site_dir: Path | None = None
) -> ListPage:
    def render() -> bytes:
        page = site_dir and site_dir / target / "index.html"
        tags = preview_tags(page.read_text(encoding="utf-8")) if page and page.is_file() else ""
        way = posixpath.relpath(f"/{target}", f"/{url}")
        facts = {"url": target, "way": way, "title": title, "preview_tags": tags}
        return theme.render("redirect.html", **facts).encode()

    return ListPage(url, key, render)


def placeholder_pages(
    theme: Theme,
    catalog: Catalog,
    records: Iterable[tuple[Heading, BuiltRecord]],
    taken: Collection[str],
) -> Iterator[ListPage]:
    """Make a page for each record that has none, unless its file is among the `taken`."""
    # By identity, since the headings of unreadable records are equal.
    absent = {id(heading): built for heading, built in records if not built.stamp}
    listings = [listing for listing in catalog.listings if id(listing.heading) in absent]
    guessed = dict(_guess_ids(listing for listing in listings if not listing.heading.id))
    made = set()
    for listing in listings:
        heading = listing.heading
        facts: dict[str, Any] = {"kind": heading.kind, "is_private": catalog.is_private(listing)}
        if not facts["is_private"]:
            facts["path"] = listing.source.path
            facts["is_readable"] = bool(heading.digest)
            facts["messages"] = absent[id(heading)].messages
        for name in [heading.id, *heading.aliases] if heading.id else guessed[listing]:
            url = f"{urls.CASES if heading.kind == 'case' else urls.SUBMISSIONS}{name.lower()}/"
            if not id_fault(name) and url not in made and f"{url}index.html" not in taken:
                made.add(url)
                render = functools.partial(theme.page, "placeholder.html", url, name, "", **facts)
                yield ListPage(url, digest_of(repr((name, facts))), render)


def _guess_ids(listings: Iterable[Listing]) -> Iterator[tuple[Listing, list[str]]]:
    """Guess the ids of records that cannot be parsed, from their names and their text."""
    for listing, entry in read_again(listings):
        path, text = Path(entry.path), entry.text or ""
        if listing.source.format == "folder":
            text = case_file_text(path)
        name = path.name if listing.source.format == "folder" else path.stem
        yield listing, [*_WRITTEN_ID.findall(text)[:1], name]
