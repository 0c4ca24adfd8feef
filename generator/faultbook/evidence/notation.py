"""Values as a Python programmer would write them, with nothing hidden."""

import math
import unicodedata
from decimal import Decimal

from faultbook.base import values
from faultbook.base.text import escape, is_invisible, one_line, visible
from faultbook.base.values import Value
from faultbook.evidence.observations import RAISED, STOPPED, Question

_MAX_DIGITS_BITS = 200_000


def show(value: Value) -> str:
    """Write an encoded value as a Python literal, with strings in double quotes."""
    kind = type(value)
    if kind is str:
        return f'"{spell(value)}"'
    text = repr(value)
    if kind is not list and kind is not dict:
        return text
    if text.isascii() and '"' not in text and "\\" not in text and values.TAG not in text:
        return text.replace("'", '"')  # nothing in it needs spelling out
    if kind is list:
        return f"[{', '.join(map(show, value))}]"
    if (pairs := values.pairs_of(value)) is not None:
        braces = "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in pairs) + "}"
        return f"dataclass({braces})" if values.tag_of(value) == "dataclass" else braces
    return _show_tagged(value[values.TAG], value["value"], value)


def spell(text: str, *, whole: str | None = None) -> str:
    """Write the inside of a string literal. `whole` is the string of which this is a part."""
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    if text.isascii() and text.isprintable():
        return text
    # A letter and a separate accent look just like the composed letter.
    decomposed = not unicodedata.is_normalized("NFC", whole or text)
    return "".join(
        escape(c) if is_invisible(c) or (decomposed and not c.isascii()) else c for c in text
    )


def _show_tagged(name: str, content: Value, value: Value) -> str:
    if (items := values.items_of(value)) is not None:
        inner = ", ".join(map(show, items))
        if name == "tuple":
            return f"({inner},)" if len(items) == 1 else f"({inner})"
        if name not in values.SETS:
            return f"{name}([{inner}])"
        braces = f"{{{inner}}}" if items else ""
        return braces if name == "set" and items else f"{name}({braces})"
    if name == RAISED:
        return f"raises {one_line(content)}"
    if name == STOPPED:
        return one_line(content)
    if name == "object":
        return f"<{one_line(content)} object>"
    decoded = values.decode(value)
    if name == "float":
        return "NaN" if math.isnan(decoded) else "Infinity" if decoded > 0 else "-Infinity"
    if name == "int":
        return str(Decimal(decoded)) if decoded.bit_length() < _MAX_DIGITS_BITS else hex(decoded)
    return show(decoded) if name == "str" else repr(decoded)


def show_question(question: Question) -> str:
    """Write what a check asks: its statements, or the call with its arguments."""
    if question.code:
        return visible(question.code.strip("\n"))
    keywords = (f"{visible(name)}={show(value)}" for name, value in question.kwargs.items())
    return f"{question.entry}({', '.join([*map(show, question.args or ()), *keywords])})"
