"""Bytes to text, in the encodings that editors and shells save."""

import io
import json
import tokenize
from pathlib import Path

from faultbook.records import limits
from faultbook.records.problems import RecordError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size > limit:
            raise RecordError(f"is larger than the limit of {limit // limits.MIB} MiB")
        return path.read_bytes()
    except OSError as error:
        raise RecordError(f"cannot be read: {error.strerror}") from error


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, or failing those Windows-1252; any line ending becomes LF."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise RecordError(f"is not valid {encoding} at byte {error.start}") from error
        text = decode_legacy(data)
    return _unix_lines(text)


def decode_legacy(data: bytes) -> str:
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError as error:
        message = f"is neither UTF-8 nor Windows-1252 text (byte {error.start})"
        raise RecordError(message) from error


def decode_source(data: bytes) -> str:
    """As `decode_text`, but a Python file may declare its encoding."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        if not encoding.startswith("utf-8"):
            return _unix_lines(data.decode(encoding))
    except (SyntaxError, LookupError, ValueError):
        pass
    return decode_text(data)


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
