"""Read a file of answers, as HumanEval, EvalPlus and SWE-bench write them, a row at a time."""

import gzip
import io
import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, TextIO

from msgspec import Struct

from faultbook.base.text import clip
from faultbook.records import limits
from faultbook.records.catalog import label
from faultbook.records.decoding import EncodingError, decode_text
from faultbook.records.json_text import parse_json, split_values
from faultbook.records.problems import RecordError

AnswerKey = Literal["solution", "completion", "model_patch"]

_TASK_KEYS = ("task_id", "instance_id")
_MODEL_KEYS = ("model", "model_name_or_path")
_ANSWER_KEYS: tuple[AnswerKey, ...] = ("solution", "completion", "model_patch")

_CHUNK = limits.MIB
_PIECE_SIZE = 4 * limits.RECORD_SIZE  # one object may hold a whole run of SWE-bench
_LIST_SIZE = 1024 * limits.MIB  # a list is held in memory whole
_MAX_FAULTS = 1_000  # in a list, where each costs a pass over the text
# A list or a pretty-printed object, after any comments, which are then reported as bad rows.
_SPANS_LINES = re.compile(r'([\s\ufeff]|(#|//|```).*)*+(\[\s*[{\]]|\{[ \t]*\n\s*")')


class Sample(Struct, frozen=True):
    """One row. If it has a `fault`, it cannot be graded."""

    line: int
    model: str
    task: str | None = None  # the name of its case, as the row spells it
    answer: str = ""
    key: AnswerKey = "solution"  # under which the row has its answer
    fault: str | None = None


def read_samples(path: Path, encoding: str | None = None) -> Iterator[Sample]:
    """Yield every row, also one that cannot be read. The file is read once, so it may be a pipe."""
    model = label(Path(re.sub(r"(?i)\.gz$", "", path.name)).stem) or "samples"
    line = 0
    with path.open("rb") as file:
        try:
            for line, text in _pieces(_as_text(file)):
                if isinstance(text, RecordError):
                    yield Sample(line, model, fault=str(text))
                else:
                    yield from _samples_in(text, line, model, encoding)
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            yield Sample(line + 1, model, fault=f"the rest of the file cannot be read: {error}")


def _as_text(file: io.BufferedReader) -> TextIO:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    encoding = json.detect_encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding, errors="surrogateescape")


def _pieces(reader: TextIO) -> Iterator[tuple[int, str | RecordError]]:
    """Cut the text into rows, each with its first line. The content decides how, not the name."""
    head = reader.read(_CHUNK)
    if _SPANS_LINES.match(head):
        return _values(head + reader.read(_LIST_SIZE))
    return _lines(itertools.chain(io.StringIO(head), iter(lambda: reader.readline(_CHUNK), "")))


def _values(text: str) -> Iterator[tuple[int, str | RecordError]]:
    if len(text) > _LIST_SIZE:
        raise EOFError(f"a list is held to {_LIST_SIZE // limits.MIB} MiB; write one row a line")
    faults = 0
    for piece in split_values(text):
        if not isinstance(piece, RecordError):
            line, start, end = piece
            yield line, text[start:end]
        elif (faults := faults + 1) > _MAX_FAULTS:
            raise EOFError(f"over {_MAX_FAULTS:,} of its rows are not JSON")
        else:
            yield piece.line or 1, piece


def _lines(parts: Iterable[str]) -> Iterator[tuple[int, str]]:
    number, line = 1, ""
    for part in itertools.chain(parts, ["\n"]):
        line += part if len(line) <= _PIECE_SIZE else ""
        if part.endswith("\n"):
            if text := line.lstrip("\ufeff").strip():  # joined files keep their byte-order marks
                yield number, text
            number, line = number + 1, ""


def _samples_in(text: str, line: int, model: str, encoding: str | None) -> list[Sample]:
    try:
        if len(text) > _PIECE_SIZE:
            raise RecordError(f"exceeds the limit of {_PIECE_SIZE // limits.MIB} MiB for a row")
        if not text.isascii():
            text = decode_text(text.encode("utf-8", "surrogateescape"), encoding)
        row = parse_json(text, line)
    except EncodingError as error:
        return [Sample(line + (error.line or 1) - 1, model, fault=str(error))]
    except RecordError as error:
        return [Sample(error.line or line, model, fault=str(error))]
    # SWE-bench also takes one object that has each row under its id.
    if isinstance(row, dict) and row and all(isinstance(inner, dict) for inner in row.values()):
        return [_sample({"instance_id": name} | inner, line, model) for name, inner in row.items()]
    return [_sample(row, line, model)]


def _sample(row: Any, line: int, default_model: str) -> Sample:
    if not isinstance(row, dict):
        return Sample(line, default_model, fault="is not an object with a `task_id`")
    model = _name(row, _MODEL_KEYS) or default_model
    if (task := _name(row, _TASK_KEYS)) is None:
        return Sample(line, model, fault="names no case: it needs a `task_id` or an `instance_id`")
    for key in _ANSWER_KEYS:
        if not isinstance(row.get(key), str | None):
            return Sample(line, model, task, fault=f"`{key}` must be a string")
        if row.get(key):
            return Sample(line, model, task, row[key], key)
    if row.keys().isdisjoint(_ANSWER_KEYS):
        others = ", ".join(f"`{key}`" for key in row if key not in (*_TASK_KEYS, *_MODEL_KEYS))
        fault = "has no answer: it needs a `solution`, a `completion` or a `model_patch`"
        hint = f", and has {clip(others, 200)}" if others else ""
        return Sample(line, model, task, fault=fault + hint)
    return Sample(line, model, task)


def _name(row: dict[str, Any], keys: Iterable[str]) -> str | None:
    """Take the first of these that is text, or a number, as MBPP's ids are."""
    names = (label(row[key]) for key in keys if type(row.get(key)) in (str, int))
    return next(filter(None, names), None)
