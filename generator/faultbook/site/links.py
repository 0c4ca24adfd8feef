"""Resolve links to cases: `[text](case:ID)`, or `[text](case:ID#repair)`."""

import html
import re
from urllib.parse import unquote

from faultbook.records.names import id_fault
from faultbook.site import urls

# In a page, the quotes may have been minified away. In a feed, the markup is escaped once more.
_PAGE_LINK = re.compile(
    r"""(?P<start><a\s(?:[^<>]*\s)?href=["']?)case:(?P<name>(?<=["'].{5})[^"'#<>]*|[^\s#<>]*)"""
    r"(?P<rest>[^>]*>)(?P<end></a>)?"
)
_FEED_LINK = re.compile(
    r"""(?P<start>(?:<|&lt;)a [^<>\n]{0,200}?href=(?:\\?"|&quot;|&#34;))case:(?P<name>[\w.-]*)"""
    r"(?P<rest>.*?(?:>|&gt;))(?P<end></a>|&lt;/a&gt;)?"
)
_MARKDOWN_LINK = re.compile(r"(?P<start>\]\(<)case:(?P<name>[\w.-]*)(?P<rest>)(?P<end>)")
_FOLDER_LINK = re.compile(
    r"""(<(?:a|link)\s(?:[^<>]*\s)?href=["']?(?:\.\.?/)*"""
    rf"""(?:{"|".join(urls.SECTIONS)})(?:[\w.+@~-]+/)*)(?=["'#?\s>])"""
)


def resolve_case_links(page: str, root: str) -> tuple[str, list[str]]:
    """Return the page with working links, and the ids they name. An empty link shows its id."""
    return _resolve(_PAGE_LINK, page, root)


def resolve_feed_links(feed: str, site_url: str) -> str:
    """Return an RSS or JSON feed with working links, which must be absolute there."""
    return _resolve(_FEED_LINK, feed, site_url)[0]


def resolve_markdown_links(copy: str, site_url: str) -> str:
    """Return a page's generated Markdown copy, as for llms.txt, with working links."""
    return _resolve(_MARKDOWN_LINK, copy, site_url)[0]


def name_index_files(page: str) -> str:
    """Add `index.html` to the links to our pages: from a disk, a folder opens as a listing."""
    return _FOLDER_LINK.sub(r"\1index.html", page)


def _resolve(pattern: re.Pattern[str], text: str, root: str) -> tuple[str, list[str]]:
    names = []

    def resolve(link: re.Match[str]) -> str:
        name = unquote(html.unescape(link["name"]))
        names.append(name)
        url = urls.CASES if id_fault(name) else urls.case_url(name)
        label = link["name"] + link["end"] if link["end"] else ""
        return f"{link['start']}{root}{url}{link['rest']}{label}"

    return pattern.sub(resolve, text), names
