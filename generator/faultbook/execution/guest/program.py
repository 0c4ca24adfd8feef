"""Running a program in a warm interpreter so that it behaves as under `python file.py`."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import gc
import marshal
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

from faultbook.execution.guest import layout

# With these a program could see the server's frames or heap, or a real shutdown's order.
_PRYING = frozenset(
    {"_getframe", "_current_frames", "f_back", "inspect", "stacklevel", "stack_info", "warn"}
    | {"print_stack", "format_stack", "extract_stack", "walk_stack", "faulthandler"}
    | {"modules", "orig_argv", "gc", "getrefcount", "__subclasses__", "__del__", "weakref"}
    | {"settrace", "setprofile", "addaudithook"}
)
_ASSIGNMENT = re.compile(rb"([A-Za-z_]\w*) = (.*)")
_PLACEHOLDER = "faultbook: a shared literal"


class Warm:
    """What a forked child has, and a fresh interpreter has not."""

    def __init__(
        self, literal_fd: int, reset_depth: Callable[[], None] | None, flush_c: Callable[[], None]
    ) -> None:
        self.literal_fd = literal_fd
        self.reset_depth = reset_depth
        self.flush_c = flush_c


def compile_exactly(source: bytes, path: str, warm: Warm) -> CodeType | None:
    """The program's code, or None if only a fresh interpreter would run it faithfully."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            code = _compile_sharing(source, path, warm.literal_fd) or _compile(source, path)
    except Exception:
        return None  # Python itself will print the error or the warning
    finally:
        os.close(warm.literal_fd)  # before any of the record's code runs
    if warm.reset_depth is None or any(_PRYING.intersection(c.co_names) for c in _walk(code)):
        return None
    return code


def _compile(source: bytes, path: str, mode: str = "exec") -> CodeType:
    code: CodeType = compile(source, path, mode, dont_inherit=True)
    return code


def _walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _walk(constant)


def _compile_sharing(source: bytes, path: str, literal_fd: int) -> CodeType | None:
    """Compile around one long `name = literal` line, which a record's programs have in common.

    The line becomes `name = CONSTANT`, and the literal's value takes that constant's place.
    """
    line = layout.longest_line(source.decode()).encode()
    assignment = _ASSIGNMENT.fullmatch(line)
    before, found, after = source.partition(b"\n" + line + b"\n")
    if not assignment or not found or before.endswith(b"\\") or b"\r" in source:
        return None
    if _PLACEHOLDER.encode() in source or re.match(rb"(.*\n)?[ \t\f]*#.*coding[:=]", source):
        return None
    try:
        # `; pass` is a syntax error within brackets, so this is a statement that runs just once.
        stand_in = b'\n%s = "%s"; pass\n' % (assignment[1], _PLACEHOLDER.encode())
        code = _compile(before + stand_in + after, path)
        if _PLACEHOLDER not in code.co_consts or any(map(_compares_identity, _walk(code))):
            return None
        literal = _literal(assignment[2], literal_fd)
        if literal is None:
            return None
        value = eval(literal, {})
    except Exception:
        return None
    constants = (value if type(c) is str and c == _PLACEHOLDER else c for c in code.co_consts)
    return code.replace(co_consts=tuple(constants))


def _compares_identity(code: CodeType) -> bool:
    """Equal constants are one object only when they are compiled together."""
    return opmap["IS_OP"] in code.co_code[::2] or bool({"id", "is_", "is_not"} & {*code.co_names})


def _literal(text: bytes, fd: int) -> CodeType | None:
    """The expression's code, if it names nothing and so can have no effect."""
    with contextlib.suppress(EOFError, ValueError):
        saved_text, saved = marshal.loads(os.pread(fd, os.fstat(fd).st_size, 0))
        if saved_text == text and type(saved) is CodeType:
            return saved
    code = _compile(text, "<literal>", "eval")
    # Marshalling can change the order in which a set's members come out.
    if code.co_names or code.co_varnames or {CodeType, frozenset} & {*map(type, code.co_consts)}:
        return None
    os.pwrite(fd, marshal.dumps((text, code)), 0)
    return code


def run_as_main(code: CodeType, path: str, warm: Warm | None) -> NoReturn:
    main = ModuleType("__main__")
    main.__loader__ = SourceFileLoader("__main__", path)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    vars(main).update(__builtins__=builtins, __file__=path, __cached__=None)
    sys.modules["__main__"] = main
    program = FunctionType(code, vars(main))
    del main, code
    status: int | None = 0
    try:
        if warm and warm.reset_depth:
            warm.reset_depth()
        program()
    except SystemExit as request:
        status = _exit_status(request.code)
    except BaseException as error:
        uncaught = error
        status = None
    del program
    if status is None:
        status = _report(uncaught)
        del uncaught
    _shut_down(status, warm)


def _exit_status(code: Any) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF if -(2**63) <= (code or 0) < 2**63 else 0xFF
    with contextlib.suppress(Exception):
        print(code, file=sys.stderr or sys.__stderr__)
    return 1


def _report(error: BaseException) -> int:
    """Print an uncaught exception without our own frame. Returns the exit status."""
    error.__traceback__ = error.__traceback__.tb_next if error.__traceback__ else None
    _flush()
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
    return -2 if type(error) is KeyboardInterrupt else 1


def _shut_down(status: int, warm: Warm | None) -> NoReturn:
    """The steps of Python's own shutdown that a program can notice. The rest is slow."""
    try:
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()
        if not _flush():
            status = 120
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        sys.modules.pop("__main__", None)
        gc.collect()
        _flush()
        if warm:
            warm.flush_c()
        if status < 0:
            import signal

            signal.signal(-status, signal.SIG_DFL)
            signal.raise_signal(-status)
    finally:
        os._exit(status)


def _flush() -> bool:
    flushed = True
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed
