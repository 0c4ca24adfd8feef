"""Counting how often a build reads each file of its tree, also through copies of it."""

import os
from collections import Counter


class Readings:
    """A process that opens a file, and next creates one of the same name, has made a copy.

    That is no reading yet, but to read the copy is. Some backends copy the whole tree first.
    """

    def __init__(self, tree: str) -> None:
        self.start = f"{tree}/"
        self.counts = Counter[str]()  # by the path within the tree
        self._copies: dict[str, str] = {}
        self._last: dict[int, str] = {}  # what each process has just opened

    def read(self, pid: int, file: str) -> None:
        self._last.pop(pid, None)
        if original := self._original_of(file):
            self.counts[original] += 1
            self._last[pid] = original

    def write(self, pid: int, file: str) -> None:
        original = self._last.pop(pid, None)
        if original and os.path.basename(original) == os.path.basename(file):
            self.counts[original] -= 1
            self._copies[file] = original

    def move(self, path: str) -> None:
        """Give up on what is renamed or linked, and count it as used."""
        below = [copy for copy in self._copies if copy.startswith(f"{path}/")]
        for original in filter(None, map(self._original_of, [path, *below])):
            self.counts[original] += 2

    def _original_of(self, file: str) -> str | None:
        is_in_tree = file.startswith(self.start)
        return self._copies.get(file) or (file.removeprefix(self.start) if is_in_tree else None)
