"""The terms under which a document is found. The browser makes the same from a query.

A term is a word's stem, or starts with a sign that no word has:

    =  the hash of the whole title       #  an id, its number or its prefix
    ~  the hash of two words in a row    @  the slug of a group

references.py makes the others.
"""

import functools
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, filterfalse, pairwise

import msgspec

from faultbook.records.catalog import Heading
from faultbook.site import urls
from faultbook.site.search.documents import Document
from faultbook.site.search.packing import LEVELS
from faultbook.site.search.references import mentions_in
from faultbook.site.search.words import id_parts, stemmer_for, words_of

_TITLE_WEIGHT = 3
_SUMMARY_WEIGHT = 2
# BM25's parameters. The usual length is fixed, so that no document's levels depend on another.
_K1, _B, _USUAL_LENGTH = 1.2, 0.5, 150

# Two words in a row hash to one of these terms and a level, which together make 16 bits. That
# leaves few documents that only seem to have a phrase, and the browser reads those to be sure.
PAIR_TERMS = [f"~{number}" for number in range(2**16 // LEVELS)]
_ENDS_IN_NUMBER = re.compile(r"(?:^|[._-])(?![a-f][\da-f]{7}$)[a-z]*\d+$")  # and in no commit


class IndexedDocument(msgspec.Struct, frozen=True, array_like=True):
    """A document with its terms. Lists are kept between spaces, which is quicker to store."""

    document: Document
    terms: str
    levels: bytes  # of each term
    pairs: list[int]  # the hash of each two words in a row
    words: str  # as they are spelt, each once


def index_document(
    document: Document,
    language: str,
    heading: Heading | None = None,
    references: Mapping[str, int] | None = None,
) -> IndexedDocument:
    """Find a document's terms. A record's also has a heading, and its references' levels."""
    title, summary = words_of(document.title), words_of(document.summary)
    text = words_of(body := " ".join([*document.texts, *document.keywords]))
    words = [
        *(title.in_order + title.joined) * _TITLE_WEIGHT,
        *(summary.in_order + summary.joined) * _SUMMARY_WEIGHT,
        *text.in_order,
        *text.joined,
        *filterfalse(str.isdigit, words_of(document.id or "").in_order),
    ]
    counts = Counter(map(stemmer_for(language), words))
    levels = {count: _level(count, len(words)) for count in set(counts.values())}
    marks = dict.fromkeys(_record_terms(heading) if heading else [], 0)
    marks[f"={zlib.crc32(' '.join(title.in_order).encode())}"] = 0
    marks |= mentions_in(f"{document.title} {document.summary} {body}")
    marks |= references or {}
    pairs = map(" ".join, chain(*(pairwise(each.in_order) for each in (title, summary, text))))
    return IndexedDocument(
        document,
        terms=" ".join([*counts, *marks]),
        levels=bytes(map(levels.__getitem__, counts.values())) + bytes(marks.values()),
        pairs=sorted({code & 0xFFFF for code in map(zlib.crc32, map(str.encode, pairs))}),
        words=" ".join(dict.fromkeys(words)),
    )


@functools.lru_cache(maxsize=8192)
def _level(count: int, length: int) -> int:
    """Round the part of BM25 that depends on the document. The browser adds the term's rarity."""
    return int(LEVELS * count / (count + _K1 * (1 - _B + _B * length / _USUAL_LENGTH)))


def _record_terms(heading: Heading) -> list[str]:
    names = (heading.key, *map(str.lower, heading.aliases))
    terms = sorted({term for name in names for term in _id_terms(name)})
    return terms + ([f"@{urls.slug(heading.group)}"] if heading.group else [])


def _id_terms(name: str) -> Iterator[str]:
    parts = id_parts(name)
    yield "#" + "-".join(parts)
    if len(parts) > 1 and _ENDS_IN_NUMBER.search(name):
        yield f"#{parts[-1]}"
        yield f"#{'-'.join(parts[:-1])}-"
