"""Where everything lies in the site. Paths start at its root, and all but tags are lower case."""

import functools
import re
import unicodedata
from urllib.parse import urlsplit

from faultbook.records.catalog import Heading
from faultbook.records.hashes import digest_of
from faultbook.records.names import id_fault

CASES = "cases/"
SUBMISSIONS = "submissions/"
CATEGORIES = "categories/"
GROUPS = "groups/"
SEARCH = "search-index/"
KNOWN_BUGS = "known-bugs/"
SECTIONS = (CASES, SUBMISSIONS, CATEGORIES, GROUPS, KNOWN_BUGS, SEARCH)
FEED = f"{CASES}feed.xml"


def record_url(heading: Heading) -> str:
    return f"{CASES if heading.kind == 'case' else SUBMISSIONS}{heading.key}/"


def case_url(name: str) -> str:
    return f"{CASES}{name.lower()}/"


def category_url(name: str) -> str:
    return f"{CATEGORIES}{slug(name)}/"


def group_url(name: str) -> str:
    return f"{GROUPS}{slug(name)}/"


def known_bugs_url(*names: str) -> str:
    """Give the URL for a repository, or for its tag. No tag has a `~`, which stands for a slash."""
    return KNOWN_BUGS + "".join(
        f"{name.replace('/', '~')}/" if is_plain_path(name) else f"~{digest_of(name)[:12]}/"
        for name in names
    )


def is_plain_path(name: str) -> bool:
    """Tell whether a name can stand as it is in a URL, and for folders on any system."""
    parts = re.sub("[+@]", "-", name).split("/")
    return len(name) <= 100 and not any(map(id_fault, parts))


def numbered(url: str, page: int) -> str:
    """Give the URL of a list's page. No id or slug is `-`, so none collides with one."""
    if page == 1:
        return url
    return f"{url}-/{page}/" if url in SECTIONS else f"{url}{page}/"


@functools.lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """Spell a name for a URL, in a way that never changes as other names come and go."""
    letters = unicodedata.normalize("NFKD", name.lower())
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    text = re.sub(r"[^a-z0-9_]+", "-", letters).strip("-_")
    if id_fault(text) or re.search(r"[^a-z0-9_ ,.&/:()'-]", letters):  # "C++" is not "C#"
        return f"{text[:80]}-{digest_of(name)[:8]}".lstrip("-")
    return text


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc) and url.isprintable()
