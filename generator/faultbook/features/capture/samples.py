"""Finding the data that a commit added for its tests, outside their folders."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence

from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.changelogs import is_news
from faultbook.repositories.entries import GitTree, folders_of
from faultbook.repositories.model import Repository
from faultbook.repositories.overlay import changed_code
from faultbook.repositories.test_files import product_modules

_FOLDER_OF_SAMPLES = re.compile(
    r"(?i)(fixture|sample|example|expected|golden|snapshot|baseline|cassette|corpus|case|test).*/"
)


class Samples:
    """Suspects each changed file that is new or lies among samples, unless it is the product's."""

    def __init__(self, before: GitTree, fixed: GitTree, repository: Repository) -> None:
        self.tree, self.repository = fixed, repository
        self.product = set(product_modules(fixed, repository))
        self.suspects = [
            path
            for path in changed_code(before, fixed, repository)
            if path in fixed.files
            and (path not in before.files or _FOLDER_OF_SAMPLES.search(path))
            and not (is_news(path) or is_secret_file(path) or self._is_the_products(path))
        ]

    def named(self) -> list[str]:
        """List those that a test has by their very name. A module is more likely its subject."""
        data = (path for path in self.suspects if not path.endswith(".py"))
        return [path for path in data if self._is_named([posixpath.basename(path)], self._tests)]

    def opened(self, openers: Mapping[str, Sequence[str]]) -> list[str]:
        """List those that the tests opened themselves, or pointed the product to."""
        return [
            path
            for path in self.suspects
            if path in openers
            and (
                self.product.isdisjoint(openers[path]) or self._is_named(_clues(path), self._tests)
            )
        ]

    @property
    def _tests(self) -> Iterable[str]:
        return (p for p in self.tree.files if p.endswith(".py") and self.repository.is_test_file(p))

    def _is_the_products(self, path: str) -> bool:
        packages = (f"{folder}/__init__.py" for folder in folders_of(path))
        if path in self.tree.executables or not self.product.isdisjoint(packages):
            return True
        if path.endswith(".py") and not _FOLDER_OF_SAMPLES.search(path):
            return True
        # The name of such a folder is a common word, which the product may have for other reasons.
        clues = [posixpath.basename(path)] if _FOLDER_OF_SAMPLES.search(path) else _clues(path)
        return self._is_named(clues, self.product - {path})

    def _is_named(self, clues: Iterable[str], modules: Iterable[str]) -> bool:
        words = b"|".join(re.escape(clue.encode(errors="replace")) for clue in clues)
        quoted = re.compile(rb"""["'/](%b)["'/]""" % words)
        return any(quoted.search(self.tree.files[module]) for module in modules)


def _clues(path: str) -> list[str]:
    *folders, name = path.split("/")
    return list(filter(None, [name, name.partition(".")[0], *folders]))
