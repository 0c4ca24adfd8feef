"""Turn the bytes of a file into text."""

import codecs
import io
import json
import re
import tokenize
from pathlib import Path

from faultbook.records import limits
from faultbook.records.problems import RecordError

_NOT_ASCII = bytes(range(128, 256))


class EncodingError(RecordError):
    """A file is neither Unicode, nor in the encoding that was named for it."""


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        size = path.stat().st_size
        if size > limit:
            raise RecordError(f"is larger than the limit of {limit // limits.MIB} MiB")
        return path.read_bytes()
    except OSError as error:
        raise RecordError(f"cannot be read: {error.strerror}") from error


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode Unicode, or else the `encoding` option's, and turn every line ending into LF."""
    return _unix_lines(decode_exactly(data, encoding)[0])


def decode_exactly(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Give the text with its own line endings, and the encoding that it was in."""
    form = json.detect_encoding(data)
    try:
        return _decode(data, form), form
    except EncodingError:
        if encoding is None or form != "utf-8":  # a file that is marked as Unicode is damaged
            raise
    return _decode(data, encoding), encoding


def skim_text(data: bytes) -> str:
    """Read what can be made out of any bytes, to search them. Never show or store the result."""
    return data.decode(json.detect_encoding(data), "replace")


def decode_source(data: bytes, encoding: str | None = None) -> str:
    """Decode a Python file, in the encoding that it declares if that is not UTF-8."""
    if (declared := declared_encoding(data) or "utf-8") != "utf-8":
        return _unix_lines(_decode(data, declared))
    return decode_text(data, encoding)


def decode_patch(data: bytes) -> str:
    """Keep a patch's bytes, which are those of its files. PowerShell saves one as UTF-16."""
    return _decode(data, json.detect_encoding(data), errors="surrogateescape")


def original_bytes(text: str) -> bytes:
    """Give back the bytes of a patch or a path, also those that were not UTF-8."""
    return text.encode(errors="surrogateescape")


def declared_encoding(source: bytes) -> str | None:
    """Name the encoding in which Python would read the file, or None if it would refuse to."""
    try:
        # Python takes a declaration beside bytes that are not UTF-8, and `tokenize` does not.
        lines = io.BytesIO(source.removeprefix(codecs.BOM_UTF8))
        name, _ = tokenize.detect_encoding(lambda: lines.readline().translate(None, _NOT_ASCII))
        _NOT_ASCII.decode(name, "replace")  # `rot13` and `idna` are codecs too
    except (SyntaxError, LookupError, UnicodeError):
        return None
    return "utf-8" if source.startswith(codecs.BOM_UTF8) else codecs.lookup(name).name


def as_utf8_module(source: str) -> bytes:
    """Encode a module as UTF-8, and have it declare no other encoding."""
    data = source.encode(errors="surrogatepass")
    if declared_encoding(data) in ("utf-8", None):
        return data
    return re.sub(rb"(coding[:=][ \t]*)[-\w.]+", rb"\1utf-8", data, count=1)


def _decode(data: bytes, encoding: str, errors: str = "strict") -> str:
    try:
        return data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = _unix_lines(error.object[: error.start].decode(encoding, "replace")).count("\n") + 1
        raise EncodingError(
            f"is not valid {encoding.removesuffix('-sig')} text: save it as UTF-8, "
            "or name its encoding by the `encoding` option, such as `encoding: cp1252`",
            line=line,
        ) from error


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
