"""Progress on standard error: a bar on a terminal, and an occasional line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from faultbook.base.text import safe_line

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 20
_MAX_NOTICES = 20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, say: Callable[[str], None], *, quiet: bool = False) -> None:
        self.say = say
        self.quiet = quiet
        self.notices = 0

    def notice(self, message: str) -> None:
        self.notices += 1
        if self.notices <= _MAX_NOTICES:
            self.say(safe_line(message))
        elif self.notices == _MAX_NOTICES + 1:
            self.say("There are more notices, which are not shown.")

    def track(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        """A total of 0 is one that is not known."""
        if self.quiet:
            return iter(items)
        return (self._bar if sys.stderr.isatty() else self._lines)(items, total, label)

    def _lines(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        said = time.monotonic()
        for done, item in enumerate(items, 1):
            if time.monotonic() - said > _SECONDS_BETWEEN_LINES:
                said = time.monotonic()
                self.say(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))
            yield item

    def _bar(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        from rich import console, progress  # slow to import, and CI never needs it

        bar = progress.Progress(
            progress.TextColumn(label),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),  # results in a pipe must stay there
        )
        with bar:
            task = bar.add_task(label, total=total or None)
            for item in items:
                bar.advance(task)
                yield item
