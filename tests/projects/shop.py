"""A repository, and a casebook that installs it."""

import textwrap

from tests.commands.invoking import invoke, records, report

BUG = "def total(a, b):\n    return a - b\n"
FIX = "def total(a, b):\n    return a + b\n"
FLIT = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
SETUPTOOLS = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
"""


def pyproject(more="", *, name="shop", backend=FLIT):
    head = f'{backend}[project]\nname = "{name}"\nversion = "1"\ndescription = "A shop"\n'
    return head + textwrap.dedent(more)


def total_test(*more, imports="", arguments=""):
    """Write a test that makes these statements, and then fails on the bug."""
    lines = "".join(f"    {line}\n" for line in (*more, "assert total(1, 2) == 3"))
    return f"{imports}\nfrom shop import total\ndef test_total({arguments}):\n{lines}"


class Shop:
    def __init__(self, repo, book, cache_dir):
        self.repo, self.book, self.cache_dir = repo, book, cache_dir
        self.configure()

    def configure(self, repository=None, **environment):
        entry = {"path": str(self.repo.root), "install": True, "environment": "shop"}
        self.book.configure(
            cache_dir=str(self.cache_dir),
            repos={"shop": entry | (repository or {})},
            environments={"shop": environment},
        )

    def fix(self, before, fix, day=None):
        self.repo.commit("Start", before, day)
        return self.repo.commit("Mend", fix, day)

    def fix_total(self, files, test=None, day=None):
        fix = {"shop.py": FIX, "tests/test_shop.py": test or total_test()}
        return self.fix({"shop.py": BUG, **files}, fix, day)

    def captured(self, revision="HEAD"):
        """Give the record of a fix that must be verified, and still fixed."""
        found = report(self.book, "capture", revision)
        assert not found["left_out"], found
        [record] = found["records"]
        assert (record["status"], record["current"]) == ("verified", "fixed"), record
        return record

    def left_out(self):
        [commit] = report(self.book, "capture", "HEAD")["left_out"]
        return commit

    def checked(self):
        [record] = records(self.book).values()
        return record

    def run(self, *arguments):
        return invoke(self.book, *arguments)
