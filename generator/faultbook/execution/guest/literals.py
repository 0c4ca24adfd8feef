"""Compiling around one long `name = literal` line, which is most of a generated program.

The line becomes `name = CONSTANT`, and the literal's value takes that constant's place.
"""

from __future__ import annotations

import contextlib
import json
import marshal
import os
import re
from collections.abc import Iterator
from opcode import opmap
from types import CodeType
from typing import Any

from faultbook.execution.guest import layout

_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*) = (.*)")
_CODING = re.compile(r"(.*\n)?.*coding[:=]")
_PLACEHOLDER = f"literal {os.urandom(8).hex()}"  # so that no program spells it by folding strings

# Equal constants are one object only when they are compiled together, and these can tell.
_TELLING = frozenset(
    {"id", "is_", "is_not", "pickle", "marshal", "getsizeof", "__sizeof__", "f_code"}
    | {"eval", "exec"}
)
_IS_SOMETHING = re.compile(r"\bis\b(?! (not )?(None|True|False)\b)")

_WORDS = (("None", "null"), ("True", "true"), ("False", "false"))
# A tuple travels as an object, under a key that no string without a backslash can be.
_TUPLES = (("(", r'{"\t":['), (",)", '],"comma":0}'), (")", "]}"))
_MAX_NESTING = 30  # far below the depth at which Python refuses a literal


def compile_quickly(source: bytes, path: str, literal_fd: int) -> CodeType | None:
    """The program's code, or None if it has no such line or could tell the difference."""
    text = source.decode()
    line = layout.longest_line(text)
    assignment = _ASSIGNMENT.fullmatch(line)
    before, found, after = text.partition(f"\n{line}\n")
    if not assignment or not found or before.endswith("\\") or "\r" in text:
        return None
    if "coding" in text and _CODING.match(text):
        return None
    try:
        # `; pass` is a syntax error within brackets, so this is a statement that runs just once.
        rest = f'{before}\n{assignment[1]} = "{_PLACEHOLDER}"; pass\n{after}'
        code = compile(rest, path, "exec", dont_inherit=True)
        if _PLACEHOLDER not in code.co_consts or _can_tell(code, rest):
            return None
        try:
            value = _as_json(assignment[2])
        except ValueError:
            value = eval(_shared_code(assignment[2], literal_fd), {})
    except Exception:
        return None
    constants = (value if type(c) is str and c == _PLACEHOLDER else c for c in code.co_consts)
    return code.replace(co_consts=tuple(constants))


def walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from walk(constant)


def _can_tell(code: CodeType, text: str) -> bool:
    return any(
        not _TELLING.isdisjoint(part.co_names)
        or (opmap["IS_OP"] in part.co_code[::2] and _IS_SOMETHING.search(text))
        for part in walk(code)
    )


def _as_json(literal: str) -> object:
    """Many literals are nearly JSON, which is ten times as quick to read."""
    if '"' in literal or "\\" in literal:
        raise ValueError("its strings are not told apart by their quotes alone")
    pieces = literal.split("'")
    structure = bare = "\n".join(pieces[::2])
    for word, _ in _WORDS:
        bare = bare.replace(word, "")
    brackets = bare.encode().translate(None, b"0123456789+-.e,: \n")
    for _ in range(_MAX_NESTING):
        brackets = brackets.replace(b"[]", b"").replace(b"{}", b"").replace(b"()", b"")
    if brackets:
        raise ValueError("it holds more than JSON does")
    for python, translation in (*_WORDS, *_TUPLES):
        structure = structure.replace(python, translation)
    pieces[::2] = structure.split("\n")
    return json.loads('"'.join(pieces), object_hook=_tuple_or_dict)


def _tuple_or_dict(mapping: dict[str, Any]) -> object:
    if "\t" not in mapping:
        return mapping
    items = mapping["\t"]
    if len(items) == (0 if "comma" in mapping else 1):
        raise ValueError("neither `(x)` nor `(,)` is a tuple")
    return tuple(items)


def _shared_code(literal: str, fd: int) -> CodeType:
    """Compiled once for all of a record's programs, if it names nothing and so has no effect."""
    with contextlib.suppress(EOFError, ValueError):
        saved_literal, saved = marshal.loads(os.pread(fd, os.fstat(fd).st_size, 0))
        if saved_literal == literal and type(saved) is CodeType:
            return saved
    code = compile(literal, "<literal>", "eval", dont_inherit=True)
    # Marshalling can change the order in which a set's members come out.
    if code.co_names or code.co_varnames or {CodeType, frozenset} & {*map(type, code.co_consts)}:
        raise ValueError("it is not a plain literal")
    os.pwrite(fd, marshal.dumps((literal, code)), 0)
    return code
