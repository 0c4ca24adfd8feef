"""Running a program in a warm interpreter so that it behaves as under `python file.py`."""

from __future__ import annotations

import _thread
import atexit
import builtins
import contextlib
import gc
import itertools
import os
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

from faultbook.execution.guest import literals

# With these a program could see the server's frames or heap, or a real shutdown's order.
_PRYING_NAMES = frozenset(
    {"inspect", "warn", "faulthandler", "modules", "orig_argv", "gc", "weakref", "builtins"}
    | {"print_stack", "format_stack", "extract_stack", "walk_stack", "_current_frames"}
    | {"getrefcount", "__subclasses__", "settrace", "setprofile", "addaudithook"}
)
# These count as keywords and in strings too.
_PRYING_WORDS = (b"_getframe", b"f_back", b"stacklevel", b"stack_info", b"__del__")
# The server has loaded these, so a program that forgets to import one would work by luck.
_SUBMODULES = (("collections", "abc"), ("importlib", "machinery"), ("importlib", "util"))
_INTERRUPTED = -2
_OVERFLOWING = 2**64  # versions of Python differ in what they print for such a status


class Warm:
    """What a forked child has, and a fresh interpreter has not."""

    def __init__(
        self, literal_fd: int, reset_depth: Callable[[], None] | None, flush_c: Callable[[], None]
    ) -> None:
        self.literal_fd = literal_fd
        self.reset_depth = reset_depth
        self.flush_c = flush_c
        self.module_count = len(sys.modules)


def compile_exactly(source: bytes, path: str, warm: Warm) -> CodeType | None:
    """The program's code, or None if only a fresh interpreter would run it faithfully."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            code = literals.compile_quickly(source, path, warm.literal_fd)
            code = code or compile(source, path, "exec", dont_inherit=True)
    except Exception:
        return None  # Python itself will print the error or the warning
    finally:
        os.close(warm.literal_fd)  # before any of the record's code runs
    return None if warm.reset_depth is None or _pries(source, code) else code


def _pries(source: bytes, code: CodeType) -> bool:
    names = {name for part in literals.walk(code) for name in part.co_names}
    return (
        not _PRYING_NAMES.isdisjoint(names)
        or any(word in source for word in _PRYING_WORDS)
        or any(package in names and module in names for package, module in _SUBMODULES)
    )


def run_as_main(code: CodeType, path: str, warm: Warm | None) -> NoReturn:
    main = ModuleType("__main__")
    main.__loader__ = SourceFileLoader("__main__", path)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    vars(main).update(__builtins__=builtins, __file__=path, __cached__=None)
    sys.modules["__main__"] = main
    program = FunctionType(code, vars(main))
    del main, code
    uncaught = None
    try:
        if warm and warm.reset_depth:
            warm.reset_depth()
        program()
    except BaseException as error:
        uncaught = error
    if isinstance(uncaught, SystemExit):
        status = _exit_status(uncaught.code)
    else:
        status = 0 if uncaught is None else _report(uncaught)
        for name in ("__file__", "__cached__"):  # as Python does, before threads and `atexit`
            program.__globals__.pop(name, None)
    del program, uncaught
    _shut_down(status, warm)


def _exit_status(code: Any) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF if -(2**63) <= (code or 0) < 2**63 else _OVERFLOWING
    with contextlib.suppress(Exception):
        print(code, file=sys.stderr or sys.__stderr__)
    return 1


def _report(error: BaseException) -> int:
    """Print an uncaught exception without our own frame. Returns the exit status."""
    error.__traceback__ = error.__traceback__.tb_next if error.__traceback__ else None
    _flush()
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
    return _INTERRUPTED if type(error) is KeyboardInterrupt else 1


def _shut_down(status: int, warm: Warm | None) -> NoReturn:
    """Python's own shutdown is slow in a fork, and most programs can notice only these steps."""
    if status == _INTERRUPTED:
        sys.excepthook = lambda *_: None  # it has been reported, and Python has its own way to die
        raise KeyboardInterrupt
    if warm is None or status == _OVERFLOWING or not _flush() or _needs_real_shutdown(warm):
        gc.unfreeze()
        sys.exit(status)
    try:
        sys.modules.pop("__main__", None)
        gc.collect()
        _flush()
        warm.flush_c()
    finally:
        os._exit(status)


def _needs_real_shutdown(warm: Warm) -> bool:
    """Whether anything but `__main__` may have a last word to say."""
    if _thread._count() or atexit._ncallbacks() or hasattr(sys, "last_value"):
        return True
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        return True
    loaded = itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - warm.module_count))
    return any(name.partition(".")[0] not in sys.stdlib_module_names for name in loaded)


def _flush() -> bool:
    flushed = True
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed
