"""A page that the site generator rendered once, with slots where each of our pages differs."""

import html
import re
from dataclasses import dataclass

from faultbook.base.errors import FaultbookError
from faultbook.site import links, slots
from faultbook.site.slots import Parts, Slot

# An integration puts these where the theme shows a title, a description, a body and one heading.
TITLE, DESCRIPTION, BODY = slots.TITLE, slots.DESCRIPTION, slots.BODY
HEADING = "faultbookheading"

_CONTENTS_ITEM = re.compile(
    rf"<li\b(?:(?!<li\b).)*?#{HEADING}\b.*?(?:</li>|(?=</[uo]l>))", re.DOTALL
)
_HEADINGS = re.compile(r'<h2 id="([\w-]+)">([^<]+)')
_END_OF_HEAD = re.compile(r"(?=</head>|<body\b)")  # a minifier may drop the closing tag
# A tag of a link's preview, such as `og:title`.
_PREVIEW_TAG = re.compile(
    r"""<meta\b(?=[^>]*\b(?:property|name)=["']?((?:og|twitter):[\w:]+))"""
    r"""(?:"[^"]*"|'[^']*'|[^>"'])*>\n?"""
)
_OUR_PREVIEW_TAGS = ("og:type", "og:site_name", "og:title", "og:description", "og:url")


@dataclass(frozen=True)
class Shell:
    parts: Parts
    contents_item: Parts
    has_twitter_card: bool
    use_directory_urls: bool

    @classmethod
    def of(cls, page: str, url: str | None, *, use_directory_urls: bool = True) -> "Shell":
        """Find the slots in a rendered stand-in. `url` is its own, or None to keep that."""
        # The body's slot is a heading, or the theme would add one of its own.
        page = re.sub(rf"<h1\b[^>]*>\s*{BODY}\s*</h1>", BODY, page)
        if "<pre" not in page and "<textarea" not in page:
            page = re.sub(r"\s*\n\s*", "\n", page)
        page = _PREVIEW_TAG.sub(lambda tag: "" if tag[1] in _OUR_PREVIEW_TAGS else tag[0], page)
        found = _CONTENTS_ITEM.search(page)
        item = found[0] if found else ""
        page = add_to_head(_CONTENTS_ITEM.sub(slots.CONTENTS, page), slots.HEAD)
        if url:
            own_url = re.escape(url).replace("/", "(?:/|%2F)")
            page = re.sub(rf"{own_url}(index\.html)?", slots.URL, page)
        parts = slots.split(page)
        if Slot(BODY, "markup") not in parts:
            raise FaultbookError(
                "a template or a plugin drops or encodes the content of pages, so no case can be "
                "shown; have it pass over `cases/` and `faultbook-shell/`"
            )
        item = item.replace(f"#{HEADING}", f"#{slots.URL}").replace(HEADING, TITLE)
        return cls(parts, slots.split(item), "twitter:card" in page, use_directory_urls)

    def fill(self, *, url: str, title: str, description: str, head: str, body: str) -> bytes:
        """Make a page. `head` and `body` are markup, and the others are text."""
        body = body if self.use_directory_urls else links.name_index_files(body)
        contents = "".join(
            slots.fill(self.contents_item, {slots.URL: anchor, TITLE: html.unescape(text.strip())})
            for anchor, text in _HEADINGS.findall(body)
        )
        values = {TITLE: title, DESCRIPTION: description, slots.URL: url}
        values |= {BODY: body, slots.HEAD: head, slots.CONTENTS: contents}
        return slots.fill(self.parts, values).encode("utf-8", "backslashreplace")


def add_to_head(page: str, markup: str) -> str:
    return _END_OF_HEAD.sub(lambda _: markup, page, count=1)


def preview_tags(page: str) -> str:
    """Cut out the tags from which a link's preview is made."""
    return "".join(tag[0] for tag in _PREVIEW_TAG.finditer(page.partition("<body")[0]))


def with_preview_image(page: str, lender: str) -> str:
    """Give a page the image that previews links to `lender`, unless it has one of its own."""
    if "og:image" in page:
        return page
    tags = _PREVIEW_TAG.finditer(lender)
    return add_to_head(page, "".join(tag[0] for tag in tags if re.search(":image|:card", tag[1])))
