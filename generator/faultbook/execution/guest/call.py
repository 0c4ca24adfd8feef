"""The driver of one check: it loads a module, makes a call, and answers with what came of it.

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
from typing import Any

from faultbook.base import values
from faultbook.execution.guest import imports
from faultbook.execution.guest.older import without_suffix

_RESULT = "_faultbook_result"
_COROUTINE_FLAG = 0x80


def prepare(
    request: dict[str, Any], root: str, note: Callable[[dict[str, Any]], None], *, is_fork: bool
) -> Callable[[], dict[str, Any]] | None:
    """Give what makes the call, or None if a helper hides a module that the server has loaded."""
    if is_fork and any(without_suffix(name, ".py") in sys.modules for name in os.listdir(root)):
        return None
    if request.get("imports"):
        if is_fork and imports.clash_with_loaded(root, request["imports"]):
            return None
        imports.import_from_tree(root, request["imports"])
    return lambda: run(request, root, note)


def run(
    request: dict[str, Any], root: str, note: Callable[[dict[str, Any]], None]
) -> dict[str, Any]:
    """Make the call, and give its answer. The note tells a crash in it from one in loading."""
    path = os.path.join(root, request["module"] or "checks.py")
    sys.argv[:] = [path]
    if request["module"]:
        sys.path.insert(0, root)
    try:
        arguments = values.decode(request["args"])
        statements = _compile_statements(request["code"]) if request["code"] else None
        namespace = _load(path, request["setup"], is_empty=not request["module"])
        function = None if statements else _entry(namespace, request["entry"])
    except BaseException as error:
        return _failure(error, path)
    note({"loaded": True})
    kinds = request.get("exact", False)
    if function is None:
        return _answer(lambda: _evaluate(statements, namespace), path, kinds)
    before = _snapshot(arguments)
    answer = _answer(lambda: function(*arguments), path, kinds)
    return {**answer, "inputs_unchanged": _snapshot(arguments) == before}


def _load(path: str, setup: str | None, *, is_empty: bool) -> dict[str, Any]:
    """Load the code, and run `setup` in it. In a repository, `setup` alone imports the code."""
    module = ModuleType(os.path.splitext(os.path.basename(path))[0])
    module.__file__ = path
    if not is_empty:
        sys.modules[module.__name__] = module
        with open(path, encoding="utf-8-sig") as file:
            source = file.read()
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    if setup:
        exec(compile(setup, "<setup>", "exec", dont_inherit=True), vars(module))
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
        return await _awaited(namespace.get(_RESULT))

    return finish()


async def _awaited(value: Any) -> Any:
    if isinstance(value, Awaitable):
        value = await value
    return iter([item async for item in value]) if isinstance(value, AsyncIterator) else value


def _answer(make_call: Callable[[], Any], path: str, kinds: bool) -> dict[str, Any]:
    try:
        value = make_call()
        if isinstance(value, (Awaitable, AsyncIterator)):
            import asyncio

            value = asyncio.run(_awaited(value))
        return {"value": values.encode(value, kinds=kinds)}  # a generator runs only now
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
    """Yield its own name, and then others that people use: `IOError`, `json.JSONDecodeError`."""
    yield from (kind.__name__, kind.__qualname__, f"{kind.__module__}.{kind.__qualname__}")
    yield from (name for name, value in vars(builtins).items() if value is kind)
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and vars(module).get(kind.__name__) is kind:
            yield f"{name}.{kind.__name__}"
