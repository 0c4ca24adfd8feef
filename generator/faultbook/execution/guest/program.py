"""The driver of a whole program, which must behave as under `python file.py`."""

from __future__ import annotations

import builtins
import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from faultbook.execution.guest import literals, shutdown, tracing

# With these a program could see the server's frames or heap, or a real shutdown's order.
_PRYING_NAMES = frozenset(
    {"inspect", "warn", "faulthandler", "modules", "orig_argv", "gc", "weakref", "builtins"}
    | {"print_stack", "format_stack", "extract_stack", "walk_stack", "_current_frames"}
    | {"getrefcount", "__subclasses__", "settrace", "setprofile", "addaudithook"}
    | {"RecursionError", "getrecursionlimit", "setrecursionlimit", "atexit"}
)
# These count as keywords and in strings too.
_PRYING_WORDS = (b"_getframe", b"f_back", b"stacklevel", b"stack_info", b"__del__")


def prepare(
    request: dict[str, Any], root: str, note: Callable[[dict[str, Any]], None], *, is_fork: bool
) -> Callable[[], int] | None:
    """Give what runs the program, or None if only a fresh interpreter would run it faithfully."""
    path = os.path.join(root, request["module"])
    sys.argv[:] = [path]
    sys.path.insert(0, root)
    with open(path, "rb") as file:
        source = file.read()
    if request["trace"]:
        source = tracing.instrument(source, request["trace"], note)
    if not is_fork:
        return functools.partial(_run, compile(source, path, "exec", dont_inherit=True), path)
    if sys.version_info < (3, 10):  # there a fork has not been compared with the real thing
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            code = literals.compile_quickly(source, path)
            code = code or compile(source, path, "exec", dont_inherit=True)
    except Exception:
        return None  # Python itself will print the error or the warning
    return None if _pries(source, code) else functools.partial(_run, code, path)


def _pries(source: bytes, code: CodeType) -> bool:
    names = {name for part in literals.walk(code) for name in part.co_names}
    return not _PRYING_NAMES.isdisjoint(names) or any(word in source for word in _PRYING_WORDS)


def _run(code: CodeType, path: str) -> int:
    """Run the code as `__main__`, and give its exit status."""
    main = ModuleType("__main__")
    main.__loader__ = SourceFileLoader("__main__", path)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    vars(main).update(__builtins__=builtins, __file__=path)
    if sys.version_info < (3, 15):
        vars(main)["__cached__"] = None
    sys.modules["__main__"] = main
    program = FunctionType(code, vars(main))
    frame: FrameType | None = sys._getframe()
    while frame:  # our own frames must not count against its depth
        sys.setrecursionlimit(sys.getrecursionlimit() + 1)
        frame = frame.f_back
    uncaught = None
    try:
        program()
    except BaseException as error:
        uncaught = error
    if isinstance(uncaught, SystemExit):
        return _exit_status(uncaught.code)
    status = 0 if uncaught is None else _report(uncaught)
    for name in ("__file__", "__cached__"):  # as Python does, before threads and `atexit`
        vars(main).pop(name, None)
    del uncaught  # its traceback holds this frame
    return status


def _exit_status(code: Any) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF if -(2**63) <= (code or 0) < 2**63 else shutdown.OVERFLOWING
    with contextlib.suppress(Exception):
        print(code, file=sys.stderr or sys.__stderr__)
    return 1


def _report(error: BaseException) -> int:
    """Print an uncaught exception without our own frame. Returns the exit status."""
    error.__traceback__ = error.__traceback__.tb_next if error.__traceback__ else None
    shutdown.flush()
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as request:
        return _exit_status(request.code)
    except BaseException as second:
        second.__traceback__ = second.__traceback__.tb_next if second.__traceback__ else None
        print("Error in sys.excepthook:", file=sys.stderr)
        sys.__excepthook__(type(second), second, second.__traceback__)
        print("\nOriginal exception was:", file=sys.stderr)
        sys.__excepthook__(type(error), error, error.__traceback__)
    return shutdown.INTERRUPTED if type(error) is KeyboardInterrupt else 1
