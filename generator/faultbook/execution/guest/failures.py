"""Describing a test's failure, with its files named from the top of their tree."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from types import FrameType
from typing import Any

from faultbook.execution.guest.older import without_prefix

_NOT_FAILURES = ("Skipped", "SkipTest", "XFailed")
# pytest runs all of a `unittest.TestCase` as the test's call.
_UNITTEST_PHASES = {"_callSetUp": "setup", "_callTearDown": "teardown", "_callCleanup": "teardown"}
_FULL_LENGTH, _SHORT_LENGTH = 4_000, 150
_FULL_BUDGET = 250_000  # characters; the answer has a limit, and a thousand tests may fail
_FRAMES = 12


class Failures:
    def __init__(self, root: str) -> None:
        self.root = root + os.sep
        self.budget = _FULL_BUDGET
        self.comparisons: list[list[str]] = []

    def start_test(self) -> None:
        self.comparisons = []

    def see_comparison(self, left: object, operator: str, right: object) -> None:
        """Keep both sides of a failed `assert`, which pytest's own message cuts short."""
        try:
            self.comparisons.append([repr(left), operator, repr(right)])
        except Exception:
            self.comparisons += [[], []]

    def of_test(self, item: Any, phase: str, error: BaseException) -> dict[str, Any]:
        """Describe an exception, or give nothing if it only skips the test."""
        if any(kind.__name__ in _NOT_FAILURES for kind in type(error).__mro__):
            return {}
        if hasattr(item, "dtest") and phase == "call":
            return self._of_doctest(error)
        frames = [
            (frame.f_code.co_filename, frame.f_code.co_name, n) for frame, n in _frames(error)
        ]
        path = item.path if hasattr(item, "path") else item.fspath  # before pytest 7
        own_files = {str(path), os.path.join(self.root, item.location[0])}
        own = [
            f"{without_prefix(file, self.root)}:{line}"
            for file, _, line in frames
            if file in own_files
        ]
        if phase == "call":
            phases = (_UNITTEST_PHASES[name] for _, name, _ in frames if name in _UNITTEST_PHASES)
            # An `async def` that no plugin runs fails without having been entered.
            is_entered = any(file.startswith(self.root) for file, _, _ in frames)
            phase = next(phases, "call" if is_entered or not hasattr(item, "function") else "setup")
        message, sides = self._message(error)
        return {
            "error": type(error).__name__,
            "message": self.clipped(message),
            "sides": sides and [self.clipped(side) for side in sides],
            "phase": phase,
            "place": _encodable(own[-1]) if own else None,
            "traceback": self.clipped(self._traceback(error), keep_end=True),
        }

    def of_report(self, report: Any) -> dict[str, Any]:
        """Describe a failure that a plugin reported, with no exception."""
        text = self.clipped(report.longreprtext.replace(self.root, ""))
        return {"error": "Failed", "message": text, "phase": report.when}

    def of_collection(self, node_id: str, reason: str) -> dict[str, Any]:
        reason = reason.replace(self.root, "")
        last = re.findall(r"(?m)^(?:E +)?((?:[\w.]*(?:Error|Exception)|Skipped)\b.*)", reason)
        message = last[-1] if last else reason.strip().rpartition("\n")[2]
        return {
            "error": self.clipped(message),
            "uncollected": node_id,
            "traceback": self.clipped(reason, keep_end=True),
        }

    def clipped(self, text: str, *, keep_end: bool = False) -> str:
        length = _FULL_LENGTH if self.budget > 0 else _SHORT_LENGTH
        text = _encodable(text)
        if len(text) > length:
            text = "…" + text[-length:] if keep_end else text[:length] + "…"
        self.budget -= len(text)
        return text

    def _of_doctest(self, error: Any) -> dict[str, Any]:
        """Describe the first example that failed. The error's own words only name the test."""
        error = getattr(error, "failures", [error])[0]
        source = error.example.source.strip() if hasattr(error, "example") else ""
        if hasattr(error, "got"):
            sides = [repr(error.got.rstrip()), "==", repr(error.example.want.rstrip())]
            return {
                "error": "AssertionError",
                "message": self.clipped(f">>> {source}\nassert {' '.join(sides)}"),
                "sides": [self.clipped(side) for side in sides],
            }
        error = error.exc_info[1] if hasattr(error, "exc_info") else error
        return {
            "error": type(error).__name__,
            "message": self.clipped(self._message(error)[0]),
            "traceback": self.clipped(f">>> {source}\n{self._traceback(error)}", keep_end=True),
        }

    def _message(self, error: BaseException) -> tuple[str, list[str] | None]:
        """Give the message without pytest's explanations, and the two sides if it has just two."""
        try:
            message = str(error)
        except Exception:
            return "", None
        claim = re.search(r"(?m)^assert .*", message) if type(error) is AssertionError else None
        if claim is None:
            return message, None
        if len(self.comparisons) != 1 or claim[0].startswith("assert not "):
            return message[: claim.end()], None
        sides = _around_difference(*self.comparisons[0])
        return f"{message[: claim.start()]}assert {' '.join(sides)}", sides

    def _traceback(self, error: BaseException) -> str:
        """Format it from the first frame in the tree, without the frames of the test runners."""
        import traceback  # the other drivers need not wait for it

        summary = traceback.TracebackException.from_exception(error)
        pending = [summary]
        while pending:
            part = pending.pop()
            pending += filter(None, (part.__cause__, part.__context__))
            pending += getattr(part, "exceptions", None) or ()
            inside = [i for i, f in enumerate(part.stack) if f.filename.startswith(self.root)]
            frames = part.stack[inside[0] :] if inside else []
            part.stack[:] = [f for f in frames if not _is_runner(f.filename)][-_FRAMES:]
        return "".join(summary.format()).replace(f'File "{self.root}', 'File "')


def _encodable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def _frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    entry = error.__traceback__
    while entry:
        yield entry.tb_frame, entry.tb_lineno
        entry = entry.tb_next
    if type(error).__name__.endswith("ExceptionGroup"):
        for member in getattr(error, "exceptions", ()):
            yield from _frames(member)


def _is_runner(file: str) -> bool:
    return os.path.basename(os.path.dirname(file)) in ("_pytest", "pluggy", "unittest")


def _around_difference(left: str, operator: str, right: str) -> list[str]:
    """Drop most of a long common start, so that clipping cannot make the two look alike."""
    start = len(os.path.commonprefix([left, right]))
    if start > _FULL_LENGTH // 2:
        left, right = "…" + left[start - 60 :], "…" + right[start - 60 :]
    return [left, operator, right]
