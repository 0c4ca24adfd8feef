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
    r"(?i)(?<![a-z])(fixture|sample|example|expected|golden|snapshot|baseline|cassette|corpus"
    r"|test(data|case|file)?)s?(?![a-z]).*/"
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

    def shown_by(self, openers: Mapping[str, Sequence[str]]) -> list[str]:
        """Choose among the suspects, given the modules that were running as each was opened."""
        tests = self.repository.test_modules(self.tree.files)

        def is_sample(path: str) -> bool:
            if path not in openers:  # or only by a child process
                return not path.endswith(".py") and self._is_named(posixpath.basename(path), tests)
            clues = (clue for clue in path.split("/") if self._is_named(clue, tests))
            is_handed_over = any(not self._is_named(c, self.product - {path}) for c in clues)
            return is_handed_over or self.product.isdisjoint(openers[path])

        return list(filter(is_sample, self.suspects))

    def _is_the_products(self, path: str) -> bool:
        packages = (f"{folder}/__init__.py" for folder in folders_of(path))
        if path in self.tree.executables or not self.product.isdisjoint(packages):
            return True
        if path.endswith(".py") and not _FOLDER_OF_SAMPLES.search(path):
            return True
        return self._is_named(posixpath.basename(path), self.product - {path})

    def _is_named(self, name: str, modules: Iterable[str]) -> bool:
        quoted = re.compile(rb"""["'/]%b["'/]""" % re.escape(name.encode(errors="replace")))
        return any(quoted.search(self.tree.files[module]) for module in modules)
