"""Replace some of the records in a file, and leave the others as they are."""

import gzip
from collections.abc import Mapping
from pathlib import Path

from faultbook.records.catalog import Listing, digest_of
from faultbook.records.decoding import decode_text
from faultbook.records.discovery import Source
from faultbook.records.entries import entries_of
from faultbook.records.problems import RecordError
from faultbook.records.writing import writing


def rewrite(source: Source, texts: Mapping[Listing, str]) -> None:
    """Give these records their new texts. The file is written as UTF-8."""
    changes = {listing.index: (listing.heading.digest, text) for listing, text in texts.items()}
    path = Path(source.path)
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    spans = []
    with writing([path]) as drafts:
        draft = drafts.open(path)
        out = gzip.GzipFile("", "wb", fileobj=draft, mtime=0) if packed else draft
        done = 0
        for index, entry in enumerate(entries_of(source, lambda _: None)):
            if entry.problem or entry.text is None:
                raise RecordError("is not rewritten, because a part of it cannot be read")
            digest, text = changes.get(index, (None, entry.text))
            done += digest == digest_of(entry.text)
            if entry.span is None:
                out.write(text.encode("utf-8", "backslashreplace") + b"\n")
            elif index in changes:
                spans.append((*entry.span, text))
        if done != len(changes):
            raise RecordError("is not rewritten, because it changed meanwhile")
        if spans:
            out.write(_spliced(source, packed, spans))
        if packed:
            out.close()


def _spliced(source: Source, packed: bool, spans: list[tuple[int, int, str]]) -> bytes:
    data = Path(source.path).read_bytes()
    data = gzip.decompress(data) if packed else data
    whole = decode_text(data, source.encoding)
    parts, position = [], 0
    for start, end, text in spans:
        parts += [whole[position:start], text]
        position = end
    spliced = "".join([*parts, whole[position:]])
    line_ending = "\r\n" if b"\r\n" in data else "\n"
    return spliced.replace("\n", line_ending).encode("utf-8", "backslashreplace")
