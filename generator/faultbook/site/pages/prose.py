"""A record's prose: plain text with code in backticks, or Markdown without raw HTML."""

import functools
import html
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from markupsafe import Markup

from faultbook.base.text import legible
from faultbook.site.urls import is_web_url

if TYPE_CHECKING:
    from markdown import Markdown

_CODE = re.compile(r"(?<!`)``(?!`) ?(.{1,500}?) ?``(?!`)|`([^`\n]+)`")
_VALUE_OR_NAME = re.compile(
    r"""("(?:\\.|[^"\\])*"?|(?<!\w)[bu]?'(?:\\.|[^'\\])*'?|(?<!\S)`[^`\n]+`)"""
)
_FENCE_ATTRIBUTES = re.compile(r"(?m)^(`{3,}|~{3,}) *\{.*")  # they could set ids and classes
# Python-Markdown is quadratic in some marks, so beyond these a stranger's text is shown plain.
_MAX_MARKDOWN = 30_000
_MAX_MARKS = 500


def code_spans(text: str) -> Iterable[tuple[str, str]]:
    """Split text into stretches of words, each with the code that follows it."""
    pieces = [*_CODE.split(text), "", ""]
    in_two, in_one = pieces[1::3], pieces[2::3]  # backticks
    return zip(pieces[::3], [a or b for a, b in zip(in_two, in_one, strict=True)], strict=True)


def names_in_message(text: str) -> Iterable[tuple[str, bool]]:
    """Cut a message into pieces, and tell of each whether it is a name between backticks."""
    pieces = enumerate(_VALUE_OR_NAME.split(text))
    return ((piece, place % 2 == 1 and piece[0] == "`") for place, piece in pieces)


def without_backticks(text: str) -> str:
    """Give the words and the code alike, for a place that shows only plain text."""
    return "".join(words + code for words, code in code_spans(text)) if "`" in text else text


def paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", legible(text).strip())


def markdown(text: str) -> Markup | None:
    """Convert Markdown to HTML that is safe to show, unless that would take too long."""
    if len(text) > _MAX_MARKDOWN or max(map(text.count, "[(`*_<")) > _MAX_MARKS:
        return None
    text = _FENCE_ATTRIBUTES.sub(r"\1", legible(text).replace("\t", "    "))
    try:
        return Markup(_converter().reset().convert(text))
    except RecursionError:
        _converter.cache_clear()
        return None


@functools.cache
def _converter() -> "Markdown":
    from markdown import Markdown  # an archive of JSON records never needs it
    from markdown.treeprocessors import Treeprocessor

    class Restrictor(Treeprocessor):
        def run(self, root: Element) -> None:
            for element in root.iter():
                _restrict(element)

    converter = Markdown(extensions=["fenced_code", "tables"])
    converter.preprocessors.deregister("html_block")
    for name in ("html", "entity", "automail"):
        converter.inlinePatterns.deregister(name)
    converter.treeprocessors.register(Restrictor(converter), "restrict", -10)
    return converter


def _restrict(element: Element) -> None:
    """Keep an element from outranking the page, loading anything, or linking to a script."""
    if element.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
        element.tag = "h3"  # below the page's own headings
    if element.tag == "img":  # it would make the reader's browser call another host
        element.tag, element.text = "a", element.get("alt") or "image"
        element.attrib = {"href": element.get("src", "")}
    if element.tag == "a":
        target = html.unescape(element.get("href", ""))
        if name := re.fullmatch(r"case:([\w.-]+)(#[\w-]+)?", target, re.ASCII):
            element.set("href", f"../../cases/{name[1].lower()}/{name[2] or ''}")
            if not element.text and not len(element):
                element.text = name[1]
        elif not is_web_url(target) and not re.fullmatch(r"(#|\.\.?/)[\w./#-]*", target):
            element.tag, element.attrib = "span", {}
