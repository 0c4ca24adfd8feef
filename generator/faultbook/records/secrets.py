"""The secrets of one record, and how they are masked in text."""

import base64
import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote

from faultbook.base.redaction import Span, credentials_in, is_secret_name, looks_random, redact
from faultbook.base.test_ids import TestId
from faultbook.records.patch_text import Part
from faultbook.records.secret_files import is_template, key_lines, settings_in

_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,9}")
_NO_SECRET = re.compile(r"(?i:true|false|none|null|yes|off)|\$\{\w+\}|\$[A-Z_]+|\d{0,3}")
_SHORTEST_VALUE, _SHORTEST_CREDENTIAL = 6, 3  # shorter ones stand everywhere by chance
_PIECE = 8
_LONG = 60  # of a longer credential, only every eighth piece is kept
_CUT = re.compile(r"\.\.\.|…")
# An escape or a colour's code ends in a letter or a digit, and is still no part of the next word.
_ENDS_IN_ESCAPE = re.compile(r"(\\[nrt]|%[0-9A-Fa-f]{2}|\[[\d;]*m)\Z")
_END_SIZES = range(_SHORTEST_CREDENTIAL, _PIECE)  # of what is left beside a cut


@dataclass(frozen=True)
class Secrets:
    """What must not be shown of one record."""

    values: frozenset[str] = frozenset()  # masked in output, where they stand as a word
    credentials: frozenset[str] = frozenset()  # no chance makes these: masked anywhere, and in part
    published: str = ""  # the record's own code, in which nothing is secret
    casebook: tuple[str, ...] = ()  # its folders in the checkout, where private records lie
    binaries: frozenset[str] = frozenset()  # files with a credential, which a patch would pack
    are_known: bool = True  # False if its repository could not be read

    @classmethod
    def in_file(cls, content: bytes) -> "Secrets":
        values, credentials = set[str](), set[str]()
        for name, value in set(settings_in(content)):
            is_credential = name is None or is_secret_name(name) or looks_random(value)
            shortest = _SHORTEST_CREDENTIAL if is_credential else _SHORTEST_VALUE
            if len(value) >= shortest and not _NO_SECRET.fullmatch(value):
                is_distinct = is_credential and _is_distinct(value)
                (credentials if is_distinct else values).update(_spellings(value))
                credentials.update((value.lower(), value.upper()) if looks_random(value) else ())
                credentials.update(_in_base64(value) if is_credential else ())
        return cls(frozenset(values), frozenset(credentials))

    @classmethod
    def of_all(cls, parts: Iterable["Secrets"]) -> "Secrets":
        parts = list(parts)
        return cls(
            frozenset[str]().union(*(part.values for part in parts)),
            frozenset[str]().union(*(part.credentials for part in parts)),
            casebook=tuple({folder for part in parts for folder in part.casebook}),
        )

    def with_credentials_of(self, texts: Iterable[str]) -> "Secrets":
        """Learn the credentials in these texts' URLs, to know them where a URL is cut short."""
        found = (text[a:b].rpartition(":")[2] for text in texts for a, b in self._in_urls(text))
        return replace(self, credentials=self.credentials.union(filter(_is_distinct, found)))

    def mask_source(self, text: str) -> str:
        """Mask credentials in code or prose. Ordinary values there are no secret's doing."""
        return redact(text, self._certain(text))

    def mask_output(self, text: str) -> str:
        """Mask every value in what a run printed, and what pytest left of one that it cut."""
        spans = [*self._certain(text), *self._pieces_in(text), *self._ends_at_cuts(text)]
        for value in self.values:
            spans += [span for span in _places(value, text) if _stands_alone(text, *span)]
        return redact(text, spans)

    def mask_file(self, path: str, text: str) -> str:
        """Mask a repository's file. A template is often a copy of the real one."""
        return self.mask_output(text) if is_template(path) else self.mask_source(text)

    def hides(self, part: Part) -> bool:
        """Tell whether a part of a patch has a credential where no mask can reach it."""
        return part.body.startswith("GIT binary patch") and not self.binaries.isdisjoint(part.paths)

    def mask_name(self, check: str) -> str:
        start = start_of_output(check)
        return check[:start] + self.mask_output(check[start:])

    def _certain(self, text: str) -> list[Span]:
        whole = (span for value in self.credentials for span in _places(value, text))
        return [*whole, *self._in_urls(text), *key_lines(text)]

    def _in_urls(self, text: str) -> list[Span]:
        return [(a, b) for a, b in credentials_in(text) if not self._is_published(text[a:b])]

    def _is_published(self, credential: str) -> bool:
        return all(part in self.published for part in credential.split(":"))

    @functools.cached_property
    def _pieces(self) -> set[str]:
        return {
            value[start : start + _PIECE]
            for value in self.credentials
            for start in range(0, len(value) - _PIECE + 1, _PIECE if len(value) > _LONG else 1)
        }

    def _pieces_in(self, text: str) -> list[Span]:
        starts = range(len(text) - _PIECE + 1) if (pieces := self._pieces) else ()
        found = ((n, n + _PIECE) for n in starts if text[n : n + _PIECE] in pieces)
        # A piece that is an ordinary word, such as the "password" of "password123", tells nothing.
        return [(a, b) for a, b in found if not _PLAIN_WORD.fullmatch(_whole_word(text, a, b))]

    @functools.cached_property
    def _ends(self) -> tuple[set[str], set[str]]:
        pairs = [(v[:size], v[-size:]) for v in self.credentials for size in _END_SIZES]
        return {first for first, _ in pairs}, {last for _, last in pairs}

    def _ends_at_cuts(self, text: str) -> Iterator[Span]:
        firsts, lasts = self._ends
        for start, end in (cut.span() for cut in _CUT.finditer(text)):
            for size in _END_SIZES:
                if start >= size and text[start - size : start] in firsts:
                    yield start - size, start
                if text[end : end + size] in lasts:
                    yield end, end + size


def start_of_output(check: str) -> int:
    """Find where a check's name starts to come from the run: at a test's parameters, or at once."""
    test = TestId.parse(check)
    return len(test.function) if test.names and "[" not in test.file else 0


def _is_distinct(value: str) -> bool:
    """Tell whether a value is unlikely to stand in code or output for any other reason."""
    is_ordinary = _PLAIN_WORD.fullmatch(value) or (value.isdigit() and len(value) < _PIECE)
    return len(value) >= _SHORTEST_VALUE and not is_ordinary and "://" not in value


def _spellings(value: str) -> set[str]:
    """Spell a value as Python, JSON and URLs do, with and without its own escapes."""
    forms = {value, re.sub(r"\\(.)", r"\1", value)}
    escaped = ((repr(f)[1:-1], repr(f.encode())[2:-1], json.dumps(f)[1:-1]) for f in forms)
    return forms.union(*escaped, [quote(value, safe="")])


def _in_base64(value: str) -> Iterator[str]:
    """Spell it as an `Authorization` header does, after a user's name of any length."""
    for skipped in range(3 if len(value) <= _LONG else 0):
        data = value.encode()[skipped:]
        if len(spelt := base64.b64encode(data[: len(data) // 3 * 3]).decode()) >= _PIECE:
            yield spelt


def _places(value: str, text: str) -> Iterator[Span]:
    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        yield start, start + len(value)


def _stands_alone(text: str, start: int, end: int) -> bool:
    is_after_escape = _ENDS_IN_ESCAPE.search(text, max(0, start - 30), start)
    before = "" if is_after_escape else text[max(0, start - 1) : start]
    return not re.search(r"[^\W_]", before + text[end : end + 1])


def _whole_word(text: str, start: int, end: int) -> str:
    """Give a piece with the letters or digits next to it, as far as a plain word could reach."""
    before = re.split(r"[\W_]", text[max(0, start - 3) : start])[-1]
    return before + text[start:end] + re.split(r"[\W_]", text[end : end + 3])[0]
