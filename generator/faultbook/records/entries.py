"""Cut a source into one entry for each record, and leave the costly parsing to workers."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec

from faultbook.records import limits
from faultbook.records.decoding import EncodingError, decode_text, skim_text
from faultbook.records.discovery import Source
from faultbook.records.json_text import TOO_LARGE, split_values
from faultbook.records.problems import Notify, Problem, RecordError

_BOMB = "exceeds the limit when unpacked, as a gzip bomb does; the rest is not read"


class Entry(msgspec.Struct, frozen=True):
    """One record, not yet parsed: its JSON text, or a case folder, or what is wrong with it."""

    path: str
    text: str | None = None
    line: int | None = None  # where it starts, in a file of several
    span: tuple[int, int] | None = None  # its characters, in a file that is read whole
    problem: Problem | None = None
    encoding: str | None = None  # of a folder's files, where they are not Unicode


def entries_of(source: Source, notify: Notify) -> Iterator[Entry]:
    if source.fault:
        yield Entry(source.path, problem=Problem(source.fault))
    elif source.format == "folder":
        yield Entry(source.path, encoding=source.encoding)
    else:
        try:
            yield from _limit_tiny_entries(
                _read_entries(source, lambda message: notify(f"{source.path}: {message}"))
            )
        except RecordError as error:
            yield Entry(source.path, problem=error.problem)
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            yield Entry(source.path, problem=Problem(f"cannot be read: {cause}"))


def _limit_tiny_entries(entries: Iterator[Entry]) -> Iterator[Entry]:
    """Stop after too many tiny entries: a few kilobytes of gzip can hold millions."""
    tiny = 0
    for entry in entries:
        tiny += len(entry.text or "") < limits.TINY_SIZE
        if tiny > limits.TINY_ENTRIES:
            cause = f"exceeds the limit of {limits.TINY_ENTRIES:,} entries that cannot be records"
            raise RecordError(f"{cause}; the rest is not read", line=entry.line)
        yield entry


def _read_entries(source: Source, notify: Notify) -> Iterator[Entry]:
    with open(source.path, "rb") as file:
        # Browsers unpack downloads without renaming them, so the content decides.
        packed = file if file.peek(2).startswith(b"\x1f\x8b") else None
        stream: io.BufferedReader | gzip.GzipFile = gzip.GzipFile(fileobj=file) if packed else file
        if source.format == "jsonl" and not stream.peek(1):
            notify("skipped, because it is empty")  # as an export's part may be
        elif source.format == "jsonl" and not _is_pretty_printed(stream.peek(64)):
            yield from _entries_by_line(source, stream, packed)
        elif source.format == "txt":
            try:
                yield from _entries_in_txt(source, _read_whole(stream, packed))
            except EncodingError:
                raise
            except RecordError as error:
                place = f"line {error.line} " if error.line else "it "
                notify(f"skipped, because it holds no records ({place}{error})")
        else:
            text = decode_text(_read_whole(stream, packed), source.encoding)
            yield from _entries_in_text(source, text)


def _is_pretty_printed(head: bytes) -> bool:
    text = head[:64].decode(json.detect_encoding(head[:4]), "replace")
    return re.match(r'\s*(\[\s*(\{|$)|\{\r?\n[ \t]+")', text) is not None


def _is_bomb(unpacked: int, packed: IO[bytes] | None) -> bool:
    return packed is not None and unpacked > limits.RECORD_SIZE + limits.GZIP_RATIO * packed.tell()


def _read_whole(stream: io.BufferedIOBase, packed: IO[bytes] | None) -> bytes:
    data = bytearray()
    while chunk := stream.read(limits.MIB // 4):
        data += chunk
        if _is_bomb(len(data), packed):
            raise RecordError(_BOMB)
        if len(data) > limits.LIST_FILE_SIZE:
            size = limits.LIST_FILE_SIZE // limits.MIB
            raise RecordError(f"is larger than the limit of {size} MiB; use .jsonl, which has none")
    return bytes(data)


def _entries_in_text(source: Source, text: str) -> Iterator[Entry]:
    body = text.strip()
    if not body:
        raise RecordError("is empty")
    if source.format == "jsonl" or body.startswith("["):
        yield from _split_records(source.path, text)
    elif len(body) > limits.RECORD_SIZE:
        raise RecordError(TOO_LARGE)
    else:
        yield Entry(source.path, text, span=(0, len(text.rstrip())))


def _entries_in_txt(source: Source, data: bytes) -> list[Entry]:
    if not skim_text(data).lstrip().startswith(("{", "[")):
        raise RecordError("is not JSON")
    path, text = source.path, decode_text(data, source.encoding)
    found = list(_limit_tiny_entries(_split_records(path, text)))
    return found if len(found) != 1 else list(_entries_in_text(Source(path, "json"), text))


def _split_records(path: str, text: str) -> Iterator[Entry]:
    for piece in split_values(text):
        if isinstance(piece, RecordError):
            raise piece
        line, start, end = piece
        if end - start > limits.RECORD_SIZE:
            yield Entry(path, line=line, problem=Problem(TOO_LARGE, line))
        else:
            yield Entry(path, text[start:end], line, (start, end))


def _entries_by_line(
    source: Source, stream: io.BufferedReader | gzip.GzipFile, packed: IO[bytes] | None
) -> Iterator[Entry]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    size = number = blanks = 0
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as reader:
        while line := reader.readline(limits.RECORD_SIZE + 1):
            number += 1
            size += len(line)
            blanks = blanks + 1 if line.isspace() else 0
            if len(line) > limits.RECORD_SIZE:
                raise RecordError(f"{TOO_LARGE}; the rest of the file is not read", line=number)
            if _is_bomb(size, packed) or (packed and blanks > limits.BLANK_LINES_IN_A_ROW):
                raise RecordError(_BOMB, line=number)
            if not blanks:
                yield _line_entry(source, line, number)


def _line_entry(source: Source, line: str, number: int) -> Entry:
    """Decode a line on its own, since joined files keep their encodings and byte-order marks."""
    try:
        data = line.rstrip("\n").removeprefix("\ufeff").encode("utf-8", "surrogateescape")
        return Entry(source.path, decode_text(data, source.encoding), number)
    except RecordError as error:
        return Entry(source.path, line=number, problem=Problem(str(error), number))
