"""Seeing what a program's entry function is called with, before it can change it."""

from __future__ import annotations

import builtins
import functools
import re
import sys
from collections.abc import Callable
from typing import Any

from faultbook.base import values

MAX_CALLS = 2_000


def instrument(source: bytes, entry: str, answer: Callable[[dict[str, Any]], None]) -> bytes:
    """Put a decorator on the entry function, which answers with a line for each outermost call."""
    calls = 0

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        namespace = sys._getframe(1).f_globals

        @functools.wraps(function)
        def traced(*args: Any, **kwargs: Any) -> Any:
            nonlocal calls
            calls += 1
            if calls > MAX_CALLS:
                return function(*args, **kwargs)
            observations = namespace.get("observations")
            line = {
                "position": len(observations) if type(observations) is list else None,
                "args": _snapshot(list(args)),
                "kwargs": _snapshot(kwargs),
            }
            namespace[entry] = function  # recursion is neither traced nor made deeper
            try:
                result = function(*args, **kwargs)
                line["result"] = _snapshot(result)
                return result
            except BaseException as error:
                line["raised"] = type(error).__name__
                raise
            finally:
                namespace[entry] = traced
                answer(line if calls < MAX_CALLS else {"overflow": True})

        return traced

    vars(builtins)["_faultbook_trace"] = decorate
    definition = rb"(?m)^(?:@.*\n)*def %s\(" % re.escape(entry.encode())
    # For a template, Python would import `re` anew, since the launcher has hidden ours.
    return re.sub(definition, lambda found: b"@_faultbook_trace\n" + found[0], source)


def _snapshot(value: object) -> values.Value:
    try:
        return values.encode(value, exact=True)
    except (values.TooLargeError, RecursionError):
        return values.tagged("object", type(value).__name__)
