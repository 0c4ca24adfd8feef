"""Read and write JSON as Python programs do: with NaN and lone surrogates."""

import gc
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from faultbook.base.text import clip
from faultbook.records import limits
from faultbook.records.problems import RecordError

TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
TOO_LARGE = f"is larger than the limit of {limits.RECORD_SIZE // limits.MIB} MiB for a record"
# A string ends with its line at the latest, so a lost quotation mark spoils only its own value.
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]|[^\s\ufeff"\[\]{},]++')


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise syntax_error(error, first_line) from error
    if is_too_deep(data):
        raise RecordError(TOO_DEEP)
    return data


def split_values(text: str) -> Iterator[tuple[int, int, int] | RecordError]:
    """Cut a list, or a run of values, and give each one's line, start and end, or its fault."""
    decoder, in_list = json.JSONDecoder(), False
    line, counted, end = 1, 0, 0
    while token := _TOKEN.search(text, end):
        start = token.start()
        line, counted = line + text.count("\n", counted, start), start
        if token[0] == ("]" if in_list else "["):
            in_list, end = not in_list, token.end()
            continue
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError) as error:
            fault = syntax_error(error)
            fault.line = fault.line or line
            yield fault
            if (end := _end_of_brackets(text, start)) == len(text):
                return
        else:
            yield line, start, end
    if in_list:
        yield syntax_error(json.JSONDecodeError("Expecting ',' or ']'", text, len(text)))


def _end_of_brackets(text: str, start: int) -> int:
    """Find where a bad value ends, so that it spoils no other."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth <= 0:
            return token.end()
    return len(text)


def syntax_error(error: ValueError | RecursionError, first_line: int = 1) -> RecordError:
    if isinstance(error, RecursionError):
        return RecordError(TOO_DEEP)
    if not isinstance(error, json.JSONDecodeError):
        return RecordError(f"holds a number of more than {sys.get_int_max_str_digits():,} digits")
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    message = f"is not valid JSON: {cause} at column {error.colno}{_advice(error)}"
    return RecordError(message, line=first_line + error.lineno - 1)


def _advice(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if after.startswith("```"):
        return "; remove the Markdown fence around it"
    if after.startswith(("//", "/*", "#")):
        return "; JSON has no comments"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "; remove the comma before it"
    return "; for one record a line, name the file .jsonl" if error.msg == "Extra data" else ""


def is_too_deep(data: Any) -> bool:
    """Tell whether data, made of JSON's types alone, exceeds the limit on nesting."""
    level = [data]
    for _ in range(limits.NESTING):
        level = gc.get_referents(*level)  # what each holds, several times as fast as a loop
        if not level:
            return False
    return any(type(item) in (dict, list) for item in level)


def dump_json(data: Any, indent: int | str | None = None) -> bytes:
    separators = (",", ":") if indent is None else None
    text = json.dumps(data, ensure_ascii=False, indent=indent, separators=separators)
    return text.encode("utf-8", "backslashreplace")  # a lone surrogate becomes its JSON escape


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RecordError(f"the key `{clip(key, 60)}` appears twice in one object")
    return data
