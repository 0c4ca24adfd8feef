"""Describe what is wrong with a record, and where."""

from collections.abc import Callable

import msgspec

from faultbook.base.errors import FaultbookError

Field = tuple[str | int, ...]  # the keys and indexes that lead to a value
Notify = Callable[[str], None]

_MAX_TOGETHER = 100


class Problem(msgspec.Struct, frozen=True, array_like=True):
    message: str  # may be published, so it never holds a path
    line: int | None = None
    file: str | None = None  # a file within a case folder
    see: str | None = None  # other files that are involved

    @property
    def in_full(self) -> str:
        return f"{self.message}: see {self.see}" if self.see else self.message


class RecordError(FaultbookError):
    """A record cannot be read."""

    def __init__(
        self, message: str, *, field: Field = (), line: int | None = None, file: str | None = None
    ) -> None:
        super().__init__(f"{field_name(field)}: {message}" if field else message)
        self.field = field
        self.line = line
        self.file = file
        self.others: list[RecordError] = []  # found in the same pass

    @staticmethod
    def of_all(errors: "list[RecordError]") -> "RecordError":
        """Join errors, so that their author hears of them all in one run."""
        errors[0].others += errors[1:_MAX_TOGETHER]
        return errors[0]

    @property
    def problem(self) -> Problem:
        return Problem(str(self), self.line, self.file)


def field_name(field: Field) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in field)[1:]
