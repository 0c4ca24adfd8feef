"""Python source as styled tokens. Each style is a macro of tokens.html.

Pygments would be most of a page's cost. This goes a line at a time, so that the lines
which a record's programs and diffs share are done once.
"""

import builtins
import functools
import itertools
import keyword
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from faultbook.base.text import escape, is_invisible
from faultbook.evidence.diffs import Span

LONG_LINE = 400  # longer lines are folded, and not highlighted

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<triple>[rRbBfFuU]{0,2}(?:'''|\"\"\"))
      | (?P<string>[rRbBfFuU]{0,2}(?:'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?))
      | (?P<number>\d[\w.]*)
      | (?P<word>\w+)""",
    re.VERBOSE,
)
_CLOSING = {q: re.compile(rf"(?:\\.|[^\\])*?{q}") for q in ("'''", '"""')}
_WORD_STYLES = dict.fromkeys((name for name in vars(builtins) if name[0] != "_"), "name")
_WORD_STYLES |= dict.fromkeys(keyword.kwlist, "keyword")


class Token(NamedTuple):
    text: str
    style: str = ""
    changed: bool = False


Line = tuple[Token, ...]


def highlight(lines: Iterable[str]) -> Iterator[Line]:
    """Yield the tokens of each line."""
    quote = ""
    for line in lines:
        if len(line) > LONG_LINE:
            yield (Token(line),)
        else:
            tokens, quote = _tokenize_line(line, quote)
            yield tokens


@functools.lru_cache(maxsize=2048)
def _tokenize_line(line: str, quote: str) -> tuple[Line, str]:
    """Split a line into tokens. `quote` opened a string that is open before it, and after it."""
    tokens: list[Token] = []
    done = position = 0  # the text between these is plain, or belongs to the open string
    previous = ""
    while position < len(line):
        if quote:
            closing = _CLOSING[quote].match(line, position)
            position, quote = (closing.end(), "") if closing else (len(line), quote)
            tokens.append(Token(line[done:position], "string"))
            done = position
            continue
        found = _TOKEN.search(line, position)
        if found is None:
            break
        position, style = found.end(), found.lastgroup or ""
        if style == "word":
            is_attribute = line[found.start() - 1 : found.start()] == "."
            style = "name" if previous in ("def", "class") else _WORD_STYLES.get(found[0], "")
            previous = found[0]
            if not style or is_attribute:
                continue
        tokens.append(Token(line[done : found.start()]))
        done = found.start()
        if style == "triple":
            quote = found[0][-3:]
        else:
            tokens.append(Token(found[0], style))
            done = position
    tokens.append(Token(line[done:], "string" if quote else ""))
    return tuple(token for token in tokens if token.text), quote


@functools.lru_cache(maxsize=256)  # a family's variants have the same changes
def mark(line: Line, spans: tuple[Span, ...]) -> Line:
    """Cut the tokens where the spans start and end, and mark those within."""
    if not spans:
        return line
    edges = sorted({edge for span in spans for edge in span})
    marked, start = [], 0
    for token in line:
        end = start + len(token.text)
        cuts = [start, *(edge for edge in edges if start < edge < end), end]
        for a, b in itertools.pairwise(cuts):
            is_within = any(low <= a < high for low, high in spans)
            marked.append(Token(token.text[a - start : b - start], token.style, is_within))
        start = end
    return tuple(marked)


def reveal_invisible(line: Line) -> Iterator[Token]:
    """Spell out what would be invisible, in a style that tells it from an escape in the source."""
    for token in line:
        if token.text.isascii() and token.text.isprintable():
            yield token
            continue
        for hidden, run in itertools.groupby(token.text, lambda c: c != "\t" and is_invisible(c)):
            text = "".join(escape(c) if hidden else c for c in run)
            yield Token(text, "invisible" if hidden else token.style, token.changed)
