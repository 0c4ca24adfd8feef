"""Write the search index, or change the last build's into it.

Documents are numbered: cases in the order of their ids, then submissions, then the manual.

    index.json      the version of all the rest
    contents.bin    how many of each there are, their families and ages, and the dictionary's cuts
    words/          the dictionary
    terms/          the postings
    documents/      what results show
    filters.bin     what lists are filtered by; facets.bin has that of each record
"""

import hashlib
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import msgspec

from faultbook.records.hashes import digest_of
from faultbook.site import output, urls
from faultbook.site.pages.published import Published, newest_first
from faultbook.site.search.dictionary import make_dictionary
from faultbook.site.search.facets import facet_files
from faultbook.site.search.packing import (
    LEVELS,
    pack,
    pack_shard,
    shard_count,
    shard_of,
    unpack_shard,
)
from faultbook.site.search.terms import PAIR_TERMS, IndexedDocument
from faultbook.site.search.words import is_spelt

_FILES = ("index.json", "contents.bin", "filters.bin", "facets.bin")
_FOLDERS = ("words/", "terms/", "documents/")
INDEX_URLS = [urls.SEARCH + name for name in (*_FILES, *_FOLDERS)]

_FORMAT = 2  # a tab with the scripts of another format asks to be reloaded
_DOCUMENTS_PER_FILE = 4
_FILES_PER_FOLDER = 1000
_MOST_CHANGES = 2000  # beyond so many, indexing afresh is quicker than changing the postings

ReadDocument = Callable[[str], IndexedDocument]  # by key


class IndexState(msgspec.Struct, frozen=True):
    """What the next build must know of an index to change it."""

    keys: list[str] = []  # of the documents, by number
    words: dict[str, int] = {}  # how many documents have each
    dictionary: dict[str, object] = {}  # as in contents.bin
    stamp: str = ""  # of all its files


class Contents(NamedTuple):
    """All that is to be found. A key changes whenever its document does."""

    cases: Sequence[Published]
    submissions: Sequence[Published]
    record_keys: Sequence[str]  # of the cases, then the submissions
    page_keys: Sequence[Sequence[str]]  # of the sections of each page of the manual

    @property
    def keys(self) -> list[str]:
        return [*self.record_keys, *chain.from_iterable(self.page_keys)]


def write_index(
    site_dir: Path,
    contents: Contents,
    read: ReadDocument,
    old: IndexState,
    *,
    language: str,
    version: str,
) -> IndexState:
    """Make the index on disk that of `contents`. `read` also knows the documents of `old`."""
    folder, keys = site_dir / urls.SEARCH, contents.keys
    changed = [n for n, (was, now) in enumerate(zip_longest(old.keys, keys)) if was != now]
    can_change = (
        len(changed) <= min(_MOST_CHANGES, len(keys) // 4)
        and shard_count(len(keys)) == shard_count(len(old.keys))
        and _stamp(folder, language) == old.stamp
    )
    if not can_change:
        old, changed = IndexState(), list(range(len(keys)))
    elif not changed:
        return old

    removed, lost_words = _invert((n, read(old.keys[n])) for n in changed if n < len(old.keys))
    added, new_words = _invert((n, read(keys[n])) for n in changed if n < len(keys))
    words = Counter(old.words)
    words.update(new_words)
    words -= lost_words

    shards = shard_count(len(keys))
    made = _changed_shards(folder, shards, removed, added) if can_change else _shards(shards, added)
    for name, content in chain(made, _document_files(keys, changed, read)):
        output.write(folder, {name: content})
    _remove_unused(folder, "terms", shards)
    _remove_unused(folder, "documents", -(-len(keys) // _DOCUMENTS_PER_FILE))

    dictionary = old.dictionary
    touched = lost_words | new_words
    if not can_change or any(
        words[w].bit_length() != old.words.get(w, 0).bit_length() for w in touched
    ):
        dictionary, parts = make_dictionary({w: n.bit_length() for w, n in words.items()}, language)
        output.write(folder, {_file("words", n): part for n, part in enumerate(parts)})
        _remove_unused(folder, "words", len(parts))

    output.write(
        folder, _general_files(contents, dictionary, digest_of(" ".join([version, *keys])))
    )
    return IndexState(keys, words, dictionary, _stamp(folder, language))


def _invert(
    documents: Iterable[tuple[int, IndexedDocument]],
) -> tuple[dict[str, "array[int]"], Counter[str]]:
    """List the postings of each term, and count the documents that have each word."""
    postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
    words: Counter[str] = Counter()
    for number, indexed in documents:
        start = number * LEVELS
        for term, level in zip(indexed.terms.split(), indexed.levels, strict=True):
            postings[term].append(start + level)
        for pair in indexed.pairs:
            postings[PAIR_TERMS[pair // LEVELS]].append(start + pair % LEVELS)
        words.update(indexed.words.split())
    return postings, Counter({word: n for word, n in words.items() if is_spelt(word)})


def _shards(count: int, postings: Mapping[str, "array[int]"]) -> Iterator[tuple[str, bytes]]:
    terms = _by_shard(postings, count)
    for number in range(count):
        yield _file("terms", number), pack_shard({term: postings[term] for term in terms[number]})


def _changed_shards(
    folder: Path, count: int, removed: Mapping[str, "array[int]"], added: Mapping[str, "array[int]"]
) -> Iterator[tuple[str, bytes]]:
    changed = (term for term in {*removed, *added} if removed.get(term) != added.get(term))
    for number, terms in _by_shard(changed, count).items():
        postings = unpack_shard((folder / _file("terms", number)).read_bytes())
        for term in terms:
            gone = set(removed.get(term, ()))
            kept = (posting for posting in postings.get(term, ()) if posting not in gone)
            postings[term] = array("I", sorted([*kept, *added.get(term, ())]))
        yield _file("terms", number), pack_shard(postings)


def _by_shard(terms: Iterable[str], count: int) -> dict[int, list[str]]:
    dealt = defaultdict(list)
    for term in terms:
        dealt[shard_of(term, count)].append(term)
    return dealt


def _document_files(
    keys: Sequence[str], changed: Iterable[int], read: ReadDocument
) -> Iterator[tuple[str, bytes]]:
    for number in dict.fromkeys(n // _DOCUMENTS_PER_FILE for n in changed):
        own = keys[number * _DOCUMENTS_PER_FILE : (number + 1) * _DOCUMENTS_PER_FILE]
        yield _file("documents", number), pack([read(key).document for key in own])


def _general_files(
    contents: Contents, dictionary: Mapping[str, object], version: str
) -> dict[str, bytes]:
    count, cases = len(contents.keys), contents.cases
    dated = {entry.heading.key: n for n, entry in enumerate(cases) if entry.fixed_at}
    newest = [dated[p.heading.key] for p in newest_first([cases[n] for n in dated.values()])]
    header = {
        "cases": len(contents.cases),
        "records": len(contents.record_keys),
        "documents": count,
        "shards": shard_count(count),
        "dictionary": dictionary,
    }
    return {
        "contents.bin": pack(header, _families(contents) + array("I", newest)),
        **facet_files([*cases, *contents.submissions]),
        "index.json": msgspec.json.encode({"format": _FORMAT, "version": version}),
    }


def _families(contents: Contents) -> "array[int]":
    """Give each document's distance from the last of its family, or 0. A page is a family too."""
    distances = array("I")
    last: dict[str, int] = {}
    for number, entry in enumerate(contents.cases):
        family = entry.heading.family
        distances.append(number - last.get(family or "", number))
        if family:
            last[family] = number
    distances.extend(0 for _ in contents.submissions)
    distances.extend(min(n, 1) for sections in contents.page_keys for n in range(len(sections)))
    return distances


def _file(kind: str, number: int) -> str:
    return f"{kind}/{number // _FILES_PER_FOLDER}/{number}.bin"


def _remove_unused(folder: Path, kind: str, count: int) -> None:
    output.prune(folder, {_file(kind, number) for number in range(count)}, [f"{kind}/"])


def _stamp(folder: Path, language: str) -> str:
    """Digest the size and time of every file, so that a lost or changed one is noticed."""
    paths = [f"{folder}/{name}" for name in _FILES]
    for name in _FOLDERS:
        for parent, _, names in os.walk(folder / name):
            paths += [f"{parent}/{name}" for name in names]
    try:
        stamps = sorted((status.st_size, status.st_mtime_ns) for status in map(os.stat, paths))
    except OSError:
        return "incomplete"
    return hashlib.sha256(msgspec.msgpack.encode([language, stamps])).hexdigest()
