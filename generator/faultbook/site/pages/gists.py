"""The opening of some prose as one line, for score cards and descriptions."""

import functools
import html
import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from faultbook.base.text import clip, legible, one_line
from faultbook.site.pages.prose import markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LENGTH = 220
_READ = 5_000  # characters in which to look for an opening
_ONE_LINE = re.compile(r"([^\W\d_]|\d{4}).*\s*")
_BULLET = re.compile(r"(?m)^[ \t]*[-*+•] +")  # as people type them, at any depth
_INLINE_MARKS = re.compile(r"[*_\[<\\&]")


class _Block(NamedTuple):
    kind: Literal["paragraph", "item", "heading", "code"]
    lines: list[str]

    @property
    def text(self) -> str:
        return " ".join(line.strip() for line in self.lines)


def gist(text: str | None, is_markdown: bool = False) -> str:
    """Take as many whole sentences as a glance takes in, as plain text with code in backticks."""
    line = _opening(list(_blocks(legible((text or "")[:_READ]), is_markdown)))
    if is_markdown and _INLINE_MARKS.search(line) and (converted := markdown(line)):
        converted_code = re.sub(r"<code>(.*?)</code>", lambda c: as_code(c[1]), str(converted))
        line = html.unescape(re.sub(r"<[^>]*>", "", converted_code))
    line = one_line(line).strip()
    if len(line) <= _LENGTH:
        return line
    ends = [end.end() for end in re.finditer(r"[.!?;](?= [A-Z`])", line[:_LENGTH])]
    ends = [end for end in ends if line.count("`", 0, end) % 2 == 0]
    short = line[: ends[-1]].removesuffix(";") if ends else clip(line, _LENGTH)
    return short + "`" * (short.count("`") % 2)


def _opening(blocks: list[_Block]) -> str:
    """Choose the first paragraph or list. Failing those, a heading or a line of code will do."""
    for index, block in enumerate(blocks):
        if block.kind == "item":
            return _as_sentence(blocks[index:])
        if block.kind == "paragraph":
            following = _as_sentence(blocks[index + 1 :]) if block.text.endswith(":") else ""
            return f"{block.text} {following}"
    for block in blocks:
        if block.kind == "heading":
            return block.text
        if block.kind == "code" and block.text.strip():
            first, *more = filter(None, map(str.strip, block.lines))
            return as_code(first) + " …" * bool(more)
    return ""


def _as_sentence(blocks: list[_Block]) -> str:
    """Run together the list items, or give the single line of code, that the blocks start with."""
    if blocks and blocks[0].kind == "code" and len(blocks[0].lines) == 1:
        return as_code(blocks[0].text)
    items = [block.text for block in itertools.takewhile(lambda b: b.kind == "item", blocks)]
    ended = [item if item.endswith((*".!?;:,",)) else f"{item};" for item in items[:-1]]
    return " ".join(ended + items[-1:])


def as_code(code: str) -> str:
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def _blocks(text: str, is_markdown: bool) -> Iterator[_Block]:
    """Split prose into its blocks. People type lists and fences in plain text too."""
    if _ONE_LINE.fullmatch(text):  # as most is
        yield _Block("paragraph", [text])
        return
    tokens = _parser(is_markdown).parse(_BULLET.sub("- ", text))
    items = 0  # that are open
    for token, following in itertools.zip_longest(tokens, tokens[1:]):
        items += token.nesting * (token.tag == "li")
        if token.tag == "code":
            yield _Block("code", token.content.splitlines())
        elif token.type == "heading_open":
            yield _Block("heading", following.content.splitlines())
        elif token.type == "paragraph_open" and following.content.strip():
            yield _Block("item" if items else "paragraph", following.content.splitlines())


@functools.cache
def _parser(is_markdown: bool) -> "MarkdownIt":
    """Make a parser of blocks alone. Python-Markdown shows them only as HTML."""
    from markdown_it import MarkdownIt  # slow to import, and an archive seldom needs it

    unused = ["inline", "html_block", "reference", *(() if is_markdown else ("code", "blockquote"))]
    return MarkdownIt().enable("table").disable(unused)
