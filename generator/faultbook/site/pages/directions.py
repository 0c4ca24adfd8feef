"""Keep code in order around Hebrew and Arabic, whose own words run from right to left.

A browser takes `"א", "ב"` for one such phrase, and would swap the items. So an empty element, which
CSS makes a left-to-right mark, ends each phrase. Unlike the mark itself, it is never copied.
"""

import re

_RIGHT_TO_LEFT = (
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_LETTER = re.compile(_RIGHT_TO_LEFT)
_WORD = re.compile(f"{_RIGHT_TO_LEFT}+")
# An apostrophe within a word ends nothing.
_TAG_OR_END = re.compile(rf"<[^>]*>|([\"'](?!(?:</?mark>)?{_RIGHT_TO_LEFT}))")
_TURN = "<span class=fb-turn></span>"


def with_quotes_in_order(markup: str) -> str:
    """End a phrase at each closing quote."""
    if markup.isascii() or not _LETTER.search(markup):
        return markup
    return _TAG_OR_END.sub(lambda found: _TURN + found[0] if found[1] else found[0], markup)


def with_names_in_order(markup: str) -> str:
    """End one after each word, in code that is no string or comment."""
    return markup if markup.isascii() else _WORD.sub(rf"\g<0>{_TURN}", markup)
