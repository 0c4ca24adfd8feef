"""A source, cut into one entry for each record. Workers do the costly parsing."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import IO

import msgspec

from faultbook.records import limits
from faultbook.records.decoding import decode_legacy, decode_text
from faultbook.records.discovery import Notify, Source
from faultbook.records.json_text import syntax_error
from faultbook.records.problems import Problem, RecordError

_SPACE = re.compile(r"[ \t\n]*")
_TOO_LARGE = f"is larger than the limit of {limits.RECORD_SIZE // limits.MIB} MiB for a record"


class Entry(msgspec.Struct, frozen=True):
    """One record, not yet parsed: its JSON text, or a case folder, or what is wrong with it."""

    path: str
    text: str | None = None
    line: int | None = None  # where it starts, in a file of several
    span: tuple[int, int] | None = None  # its characters, in a file that is read whole
    problem: Problem | None = None


def entries_of(source: Source, notify: Notify) -> Iterator[Entry]:
    if source.fault:
        yield Entry(source.path, problem=Problem(source.fault))
    elif source.format == "folder":
        yield Entry(source.path)
    else:
        try:
            yield from _read(source, notify)
        except RecordError as error:
            yield Entry(source.path, problem=error.problem)
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            yield Entry(source.path, problem=Problem(f"cannot be read: {cause}"))


def _read(source: Source, notify: Notify) -> Iterator[Entry]:
    with open(source.path, "rb") as file:
        # Browsers unpack downloads without renaming them, so the content decides.
        packed = file.peek(2).startswith(b"\x1f\x8b")
        stream: io.BufferedReader | gzip.GzipFile = gzip.GzipFile(fileobj=file) if packed else file
        if source.format == "jsonl" and not _is_pretty_printed(stream.peek(64)):
            yield from _lines(source.path, stream, file if packed else None)
        elif source.format == "txt":
            try:
                yield from _whole_txt(source.path, _read_whole(stream))
            except RecordError as error:
                place = f"line {error.line} " if error.line else "it "
                notify(f"{source.path}: skipped, because it holds no records ({place}{error})")
        else:
            yield from _whole(source, _read_whole(stream))


def _is_pretty_printed(head: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*(\[\s*(\{|$)|\{\r?\n[ \t]+\")", head) is not None


def _read_whole(stream: io.BufferedIOBase) -> str:
    chunks = []
    while chunk := stream.read(limits.MIB // 4):
        chunks.append(chunk)
        if len(chunks) * (limits.MIB // 4) > limits.LIST_FILE_SIZE:
            size = limits.LIST_FILE_SIZE // limits.MIB
            raise RecordError(f"is larger than the limit of {size} MiB; use .jsonl, which has none")
    return decode_text(b"".join(chunks))


def _whole(source: Source, text: str) -> Iterator[Entry]:
    body = text.strip()
    if not body:
        raise RecordError("is empty")
    if source.format == "jsonl" or body.startswith("["):
        yield from _split(source.path, text)
    elif len(body) > limits.RECORD_SIZE:
        raise RecordError(_TOO_LARGE)
    else:
        yield Entry(source.path, text, span=(0, len(text.rstrip())))


def _whole_txt(path: str, text: str) -> list[Entry]:
    if not text.lstrip().startswith(("{", "[")):
        raise RecordError("is not JSON")
    found = list(_split(path, text))
    return found if len(found) != 1 else list(_whole(Source(path, "json"), text))


def _split(path: str, text: str) -> Iterator[Entry]:
    line, counted = 1, 0
    try:
        for start, end in _spans(text):
            line += text.count("\n", counted, start)
            counted = start
            if end - start > limits.RECORD_SIZE:
                yield Entry(path, line=line, problem=Problem(_TOO_LARGE, line))
            else:
                yield Entry(path, text[start:end], line, (start, end))
    except (ValueError, RecursionError) as error:
        raise syntax_error(error) from error


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each record lies, in a list or in a run of objects."""

    def skip_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    decoder = json.JSONDecoder()
    position = skip_space(0)
    in_list = text.startswith("[", position)
    position = skip_space(position + in_list)
    while not text.startswith("]", position) if in_list else position < len(text):
        _, end = decoder.raw_decode(text, position)
        yield position, end
        position = skip_space(end)
        if in_list and text.startswith(",", position):
            position = skip_space(position + 1)
        elif in_list and not text.startswith("]", position):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    if in_list and skip_space(position + 1) < len(text):
        raise json.JSONDecodeError("Extra data", text, skip_space(position + 1))


def _lines(
    path: str, stream: io.BufferedReader | gzip.GzipFile, packed: IO[bytes] | None
) -> Iterator[Entry]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    size = number = short_lines = 0
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as reader:
        while line := reader.readline(limits.RECORD_SIZE + 1):
            number += 1
            size += len(line)
            short_lines = short_lines + 1 if len(line) < limits.SHORT_LINE else 0
            if len(line) > limits.RECORD_SIZE:
                raise RecordError(f"{_TOO_LARGE}; the rest of the file is not read", line=number)
            if packed and (
                short_lines > limits.SHORT_LINES_IN_A_ROW
                or size > limits.RECORD_SIZE + limits.GZIP_RATIO * packed.tell()
            ):
                message = "unpacks past the limit, as a gzip bomb does; the rest is not read"
                raise RecordError(message, line=number)
            if not line.isspace():
                yield _line_entry(path, line, number)


def _line_entry(path: str, line: str, number: int) -> Entry:
    line = line.rstrip("\n").removeprefix("\ufeff")  # joined files keep their byte-order marks
    try:
        if not line.isascii():
            line.encode()
    except UnicodeEncodeError:
        try:
            line = decode_legacy(line.encode("utf-8", "surrogateescape"))
        except RecordError as error:
            return Entry(path, line=number, problem=Problem(str(error), number))
    return Entry(path, line, number)
