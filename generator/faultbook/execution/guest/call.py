"""Loading a source, making one check's call, and answering with what came of it.

Nothing here knows what is expected, so nothing that the code does to this process earns a pass.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, NoReturn

from faultbook import values

_RESULT = "_faultbook_result"
_COROUTINE_FLAG = 0x80


def run(job: dict[str, Any], answer: Callable[[dict[str, Any]], None]) -> NoReturn:
    leave = os._exit
    try:
        try:
            arguments = values.decode(job["args"])
            statements = _compile_statements(job["code"]) if job["code"] else None
            namespace = _load(job)
            function = None if statements else _entry(namespace, job["entry"])
        except BaseException as error:
            answer(_failure(error, job["path"]))
        else:
            answer({"loaded": True})
            before = _snapshot(arguments)
            outcome = _outcome(
                lambda: function(*arguments) if function else _evaluate(statements, namespace),
                job["path"],
            )
            if function:
                outcome["inputs_unchanged"] = _snapshot(arguments) == before
            answer(outcome)
    finally:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__):
            with contextlib.suppress(BaseException):
                stream.flush()  # type: ignore[union-attr]
        leave(0)  # threads that the code left running do not hold up its check


def _load(job: dict[str, Any]) -> dict[str, Any]:
    path = job["path"]
    module = ModuleType(os.path.splitext(os.path.basename(path))[0])
    module.__file__ = path
    sys.modules[module.__name__] = module
    with open(path, encoding="utf-8-sig") as file:
        source = file.read()
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    if job["setup"]:
        exec(compile(job["setup"], "<setup>", "exec", dont_inherit=True), vars(module))
    return vars(module)


def _entry(namespace: dict[str, Any], name: str) -> Callable[..., Any]:
    first, *rest = name.split(".")
    if first not in namespace:
        raise NameError(f"it defines no `{first}`")
    found = namespace[first]
    for attribute in rest:
        found = getattr(found, attribute)
    if not callable(found):
        raise TypeError(f"`{name}` is not a function")
    return found  # type: ignore[no-any-return]


def _compile_statements(text: str) -> CodeType:
    tree = ast.parse(text, "<check>")
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        keep = ast.Assign([ast.Name(_RESULT, ast.Store())], last.value)
        tree.body[-1] = ast.fix_missing_locations(ast.copy_location(keep, last))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return compile(tree, "<check>", "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]


def _evaluate(statements: Any, namespace: dict[str, Any]) -> Any:
    started = eval(statements, namespace)
    if not statements.co_flags & _COROUTINE_FLAG:
        return namespace.get(_RESULT)

    async def finish() -> Any:
        await started
        return await _settle(namespace.get(_RESULT))

    return finish()


async def _settle(value: Any) -> Any:
    if isinstance(value, Awaitable):
        value = await value
    return [item async for item in value] if isinstance(value, AsyncIterator) else value


def _outcome(make_call: Callable[[], Any], path: str) -> dict[str, Any]:
    try:
        value = make_call()
        if isinstance(value, (Awaitable, AsyncIterator)):
            import asyncio

            value = asyncio.run(_settle(value))
        return {"value": values.encode(value)}  # a generator runs, and may raise, only now
    except values.TooLargeError as error:
        return {"too_large": str(error)}
    except BaseException as error:
        return _failure(error, path)


def _snapshot(arguments: Any) -> str | None:
    try:
        return json.dumps(values.encode(arguments, exact=True))
    except values.TooLargeError:
        return None


def _failure(error: BaseException, path: str) -> dict[str, Any]:
    import traceback

    theirs = (os.path.dirname(path), "<check>", "<setup>")
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith(theirs):
        frames = frames.tb_next
    with contextlib.suppress(Exception):
        traceback.print_exception(type(error), error, frames, limit=-20, file=sys.__stderr__)
    try:
        message = str(error)
    except Exception:
        message = ""
    names = [name for kind in type(error).__mro__[:-1] for name in _names_of(kind)]
    return {"error": names, "message": message[:1000]}


def _names_of(kind: type) -> Iterator[str]:
    """Its own first, and then others that people use: `IOError`, `json.JSONDecodeError`."""
    yield from (kind.__name__, kind.__qualname__, f"{kind.__module__}.{kind.__qualname__}")
    yield from (name for name, value in vars(builtins).items() if value is kind)
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and vars(module).get(kind.__name__) is kind:
            yield f"{name}.{kind.__name__}"
