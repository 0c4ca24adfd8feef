"""Put the sealed records in their files, and leave the others there as they are."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from faultbook.base.writing import writing
from faultbook.checking.examining import lost_result
from faultbook.checking.session import Session
from faultbook.evidence.model import Evidence, Result
from faultbook.features.sealing.records import seal_record
from faultbook.records.catalog import Listing
from faultbook.records.decoding import decode_text
from faultbook.records.discovery import Source
from faultbook.records.entries import entries_of
from faultbook.records.hashes import digest_of
from faultbook.records.problems import Problem, RecordError


def seal_records(session: Session, targets: Sequence[str]) -> Iterator[tuple[Result, bool]]:
    """Seal each record, and yield its result with whether it was rewritten."""
    catalog, listings = session.select(targets)
    results = session.each(catalog, listings, seal_record, lambda a: (lost_result(a), None))
    for source, group in groupby(zip(listings, results, strict=True), lambda pair: pair[0].source):
        sealed = dict(group)
        changes = {listing: text for listing, (_, text) in sealed.items() if text}
        try:
            if changes:
                rewrite(source, changes)
        except (RecordError, OSError) as error:
            refusal = Evidence("invalid", [Problem(getattr(error, "strerror", None) or str(error))])
            for result, text in sealed.values():
                yield msgspec.structs.replace(result, evidence=refusal) if text else result, False
        else:
            yield from ((result, text is not None) for result, text in sealed.values())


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
