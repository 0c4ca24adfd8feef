"""Find the slots in a page, and fill each so that a record's text stays text in that place.

Themes, overrides and other plugins all have their say in a shell, so a slot may end up anywhere:
in an attribute without quotes, in a script, in a URL. Where no escaping is safe, it is left empty.
"""

import html
import re
from collections.abc import Callable, Mapping
from html.parser import HTMLParser
from typing import Literal, NamedTuple
from urllib.parse import quote

from faultbook.base.errors import FaultbookError

# Slots for a record's text, for our own markup, and for a path of harmless characters.
TITLE, DESCRIPTION = "FAULTBOOKTITLE", "FAULTBOOKDESCRIPTION"
BODY, HEAD, CONTENTS = "FAULTBOOKBODY", "FAULTBOOKHEAD", "FAULTBOOKCONTENTS"
URL = "FAULTBOOKURL"

_Place = Literal["markup", "text", "query", "json", "unsafe"]

_SLOT = re.compile("|".join((TITLE, DESCRIPTION, BODY, HEAD, CONTENTS, URL)))
_TEXT_ATTRIBUTE = re.compile(r"alt|title|content|value|label|placeholder|(aria|data)-.*")
_QUERY = re.compile(r"(https?:|mailto:|(?=[./?#]))[^?#]*[?#]")
_TEXT_ELEMENTS = ("title", "textarea")
_RAW_ELEMENTS = ("script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext")


class Slot(NamedTuple):
    name: str
    place: _Place


Parts = tuple[str | Slot, ...]


def split(page: str) -> Parts:
    """Cut a page into its fixed text and its slots."""
    finder = _SlotFinder(page)
    finder.feed(page)
    finder.close()
    finder.keep_until(len(page))
    return tuple(finder.parts)


def fill(parts: Parts, values: Mapping[str, str]) -> str:
    """Fill the slots in one pass, so that a record that spells one is left as it is."""
    return "".join(
        part if isinstance(part, str) else _encoded(part, values.get(part.name, ""))
        for part in parts
    )


def _encoded(slot: Slot, value: str) -> str:
    if slot.name == URL:
        return value
    if slot.name in (TITLE, DESCRIPTION):
        return _ENCODERS[slot.place](value)
    return value if slot.place == "markup" else ""


def _json_escape(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        digits = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2)
        return "".join(f"\\u{unit}" for unit in digits.split())

    return re.sub(r"[^\w .,-]+", escape, text)


_ENCODERS: dict[_Place, Callable[[str], str]] = {
    "markup": html.escape,
    "text": html.escape,
    "query": lambda text: quote(text, safe="", errors="replace"),
    "json": _json_escape,
    "unsafe": lambda text: "",
}


class _SlotFinder(HTMLParser):
    """Copy the page into `parts`, and note for each slot what kind of place it is in."""

    def __init__(self, page: str) -> None:
        super().__init__(convert_charrefs=False)
        self.parts: list[str | Slot] = []
        self._page = page
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", page))]
        self._copied = 0
        self._special: tuple[str, _Place] | None = None  # the open element that holds no markup

    def keep_until(self, end: int) -> None:
        """Copy what no handler took, such as a comment, in which no slot is safe."""
        self._add(self._page[self._copied : end], "unsafe")
        self._copied = end

    def handle_data(self, data: str) -> None:
        if _SLOT.search(data):
            self._skip(data)
            self._add(data, self._special[1] if self._special else "markup")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._special:
            return
        source = self.get_starttag_text() or ""
        if _SLOT.search(source):
            self._skip(source)
            self._add_tag(tag, attrs, source)
        if tag in _TEXT_ELEMENTS:
            self._special = tag, "text"
        elif tag in _RAW_ELEMENTS:
            is_json = tag == "script" and (dict(attrs).get("type") or "").endswith("json")
            self._special = tag, "json" if is_json else "unsafe"

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # to a browser, `<script/>` opens a script

    def handle_endtag(self, tag: str) -> None:
        if self._special and self._special[0] == tag:
            self._special = None

    def _add_tag(self, tag: str, attrs: list[tuple[str, str | None]], source: str) -> None:
        """Write a tag again with every value in quotes, which a minifier may have removed."""
        if _SLOT.search(" ".join([tag, *dict(attrs)]).upper()):
            raise FaultbookError(
                f"a template or a plugin puts a page's text into the markup of `{source}`, "
                "where a record's text would not be safe"
            )
        self.parts.append(f"<{tag}")
        for name, value in attrs:
            self.parts.append(f' {name}="')
            self._add(html.escape(value or ""), _attribute_place(name, dict(attrs)))
            self.parts.append('"')
        self.parts.append("/>" if source.endswith((" />", '"/>')) else ">")

    def _skip(self, source: str) -> None:
        line, column = self.getpos()
        self.keep_until(self._line_starts[line - 1] + column)
        self._copied += len(source)

    def _add(self, text: str, place: _Place) -> None:
        start = 0
        for found in _SLOT.finditer(text):
            self.parts += [text[start : found.start()], Slot(found[0], place)]
            start = found.end()
        self.parts.append(text[start:])


def _attribute_place(name: str, attrs: Mapping[str, str | None]) -> _Place:
    if _TEXT_ATTRIBUTE.fullmatch(name) and "http-equiv" not in attrs:
        return "text"
    before_text = re.split(f"{TITLE}|{DESCRIPTION}", attrs[name] or "")[0]
    return "query" if name == "href" and _QUERY.match(before_text) else "unsafe"
