"""Setting keys in a case.yml, and leaving every other character of it as it is."""

import contextlib
import json
from collections.abc import Iterator, Mapping

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode

from faultbook.records.decoding import decode_exactly
from faultbook.records.problems import RecordError
from faultbook.records.yaml_text import parse_yaml


def with_keys(content: bytes, encoding: str | None, keys: Mapping[str, str | None]) -> bytes:
    """Give the file with these values, in its own encoding. Raises `RecordError`."""
    text, form = decode_exactly(content, encoding)
    for key, value in keys.items():
        text = _with_key(text, key, value)
    return text.encode(form)


def _with_key(text: str, key: str, value: str | None) -> str:
    """Take the first edit after which the file says the same as before, but for this key."""
    wanted = _data(text) | {key: value}
    for edited in _edits(text, key, value):
        with contextlib.suppress(RecordError):
            if repr(sorted(_data(edited).items())) == repr(sorted(wanted.items())):
                return edited
    raise RecordError(f"has no place for another key; add `{key}: {value or ''}` to it")


def _edits(text: str, key: str, value: str | None) -> Iterator[str]:
    root: MappingNode = YAML(typ="safe", pure=True).compose(text)
    # A file that is JSON stays so. Under our keys, YAML takes even a row of digits as text.
    name, written = map(json.dumps, (key, value)) if root.flow_style else (key, value or "null")
    entry, first = f"{name}: {written}", root.value[0][0].start_mark
    for old_key, old in root.value:
        if old_key.value == key:
            start, after_key = old_key.start_mark.index, old_key.end_mark.index
            yield text[:start] + entry + text[old.end_mark.index :]
            yield text[:start] + entry + text[after_key + 1 :]  # it had no value
            return
    newline, indent = "\r\n" if "\r\n" in text else "\n", " " * first.column
    if root.flow_style:
        yield f"{text[: first.index]}{entry}, {text[first.index :]}"
        return
    head, tail = text[: root.end_mark.index], text[root.end_mark.index :]
    yield head + newline * (not head.endswith(("\n", "\r"))) + indent + entry + newline + tail
    yield text[: first.index] + entry + newline + indent + text[first.index :]


def _data(text: str) -> dict[str, object]:
    data: dict[str, object] = parse_yaml(text, lambda _: True)[0]
    return data
