"""A test's id, as records spell it: `file::class::function[parameters]`.

pytest spells them so too. The records' interpreter runs this module.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class TestId(NamedTuple):
    """One test, or a folder, file, class or function that holds some."""

    file: str  # or folder
    names: tuple[str, ...] = ()  # the classes around it, and then its function
    parameters: str = ""  # with their brackets

    @classmethod
    def parse(cls, text: str) -> TestId:
        file, separator, rest = text.partition("::")
        names, bracket, parameters = rest.partition("[")
        names = names.replace("::()", "")  # pytest 3 put a class's instance there
        return cls(file, tuple(names.split("::")) if separator else (), bracket + parameters)

    def __str__(self) -> str:
        return self.function + self.parameters

    @property
    def function(self) -> str:
        """Spell the id without its parameters."""
        return "::".join((self.file, *self.names))

    @property
    def lineage(self) -> list[str]:
        """Spell the ids of its folders, file, classes and function, and its own."""
        function = self.function
        holders = (function[: end.start()] for end in re.finditer("/|::", function))
        return [*holders, function, str(self)]

    @property
    def is_numbered(self) -> bool:
        return bool(re.fullmatch(r"\[parameter \d+ of \d+\]", self.parameters))

    def with_number(self, number: int, total: int) -> TestId:
        """Name a parameter by its place, from 1, where pytest's own id for it does not last."""
        return self._replace(parameters=f"[parameter {number} of {total}]")

    def is_within(self, holder: str) -> bool:
        return holder.rstrip("/") in self.lineage
