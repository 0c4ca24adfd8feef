"""A repository as mkdocs.yml describes it, and its commits."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from pathspec import GitIgnoreSpec

from faultbook.base.errors import FaultbookError

DEFAULT_TEST_PATHS = ("tests/", "test/", "testing/", "test_*.py", "*_test.py", "conftest.py")


class RepositoryError(FaultbookError):
    """A version cannot be had. The message may be published, so it names no folder of ours."""


class PatchError(RepositoryError):
    """The patch is at fault, and not the repository or the machine."""


@dataclass(frozen=True, kw_only=True)
class Repository:
    """One entry of the `repos` option."""

    name: str
    path: Path  # a checkout, or a folder within one, which is then the root of its trees
    url: str | None = None  # with no final slash or `.git`
    environment: str | None = None
    install: tuple[str, ...] = ()  # the folders of the projects to install, where `.` is the root
    import_from: tuple[str, ...] | None = None
    test_paths: tuple[str, ...] | None = None  # patterns, as in .gitignore
    pytest_args: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()  # the path and text of each generated file
    watch: bool = True
    releases: tuple[str, ...] | None = None  # patterns for tags; None for those that are versions
    hidden: tuple[Path, ...] = ()  # the casebook's records and cache, which no tree may hold
    # For one case, these two overrule the patterns.
    test_files: frozenset[str] = frozenset()
    code_files: frozenset[str] = frozenset()

    def test_modules(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path.endswith(".py") and self.is_test_file(path)]

    def is_test_file(self, path: str) -> bool:
        if path in self.test_files or path in self.code_files:
            return path in self.test_files
        return bool(_matcher(self.test_paths or DEFAULT_TEST_PATHS)(path))  # old pathspec: None


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    message: str  # as it may be published: with no e-mail address, and no credential in a URL
    time: datetime  # at which it was committed, in UTC

    @property
    def day(self) -> date:
        return self.time.date()

    @property
    def subject(self) -> str:
        """Give the first paragraph on one line, as git does."""
        return " ".join(self.message.partition("\n\n")[0].split())

    @property
    def body(self) -> str:
        return self.message.partition("\n\n")[2].strip("\n")


@functools.cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    # Every version asks about nearly the same paths.
    return functools.lru_cache(maxsize=2**17)(GitIgnoreSpec.from_lines(patterns).match_file)
