"""Text from a record, made safe and legible for wherever it is written."""

import re
import unicodedata

# Printable by Unicode's categories, yet drawn as nothing.
_BLANK_LETTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0") | {
    chr(code) for code in (*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0))
}

_LINE_BREAK = re.compile(r"\r\n?|\n")


def escape(character: str) -> str:
    """One character as Python would spell it."""
    return character.encode("unicode_escape").decode("ascii")


def is_invisible(character: str) -> bool:
    return not character.isprintable() or character in _BLANK_LETTERS


def visible(text: str) -> str:
    """Spell out each character that a screen would hide or obey. Line feeds and tabs stay."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    return "".join(escape(c) if c not in "\n\t" and is_invisible(c) else c for c in text)


def legible(text: str) -> str:
    """As `visible`, for prose: joiners and no-break spaces are ordinary typography there."""
    if text.isprintable():
        return text
    return "".join(
        c if c in "\u200c\u200d\u00ad\ufe0f" or unicodedata.category(c) == "Zs" else visible(c)
        for c in text.replace("\r\n", "\n")
    )


def one_line(text: str) -> str:
    return legible(text).replace("\n", " ").replace("\t", " ")


def safe_line(line: str) -> str:
    """Make one line of text, with nothing that a terminal or a CI runner would obey."""
    line = one_line(line).replace("##[", "#\\x23[").replace("##vso[", "#\\x23vso[")
    return line.replace("::", "\\x3a:", 1) if line.lstrip().startswith("::") else line


def encodable(text: str) -> str:
    """Escape lone surrogates, which no file and no strict reader takes."""
    return text.encode("utf-8", "backslashreplace").decode()


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def source_lines(source: str) -> list[str]:
    """Split into lines as Python numbers them."""
    lines = _LINE_BREAK.split(source) if "\r" in source else source.split("\n")
    return lines[:-1] if lines[-1] == "" else lines
