"""A shop whose history is written commit by commit, and one case of it."""

import json

from tests.commands.invoking import invoke, records, report
from tests.helpers import Casebook
from tests.repositories.making import Repo

GOOD = "def total(prices):\n    return sum(prices)\n"
BUG = "def total(prices):\n    return sum(set(prices))\n"
OTHER_BUG = "def total(prices):\n    return len(prices) - 9\n"
UNSOUND = "def total(prices:\n"
TEST = "from shop import total\n\ndef test_total():\n    assert total([2, 2]) == 4\n"


class Past:
    def __init__(self, root, **repository):
        self.repo, self.book = Repo(root / "shop"), Casebook(root / "book")
        self.configure(**repository)

    def configure(self, **repository):
        self.book.configure(
            repos={"shop": {"path": str(self.repo.root), "watch": False} | repository}
        )

    def commit(self, code=None, *tags, message="Change", day=None, **files):
        """Commit this code as shop.py, or else a change that has nothing to do with it."""
        self.made = getattr(self, "made", 0) + 1
        files |= {"shop.py": code} if code else {f"note{self.made}.txt": ""}
        commit = self.repo.commit(message, files, day)
        for tag in tags:
            self.repo.git("tag", tag)
        return commit

    def fix(self, code=GOOD, *tags, name="A", test=TEST, **more):
        broken = self.repo.git("rev-parse", "HEAD")
        fixed = self.commit(code, *tags, **{"tests/test_shop.py": test}, **more)
        self.case = self.book.write(
            f"records/{name}/case.yml",
            f"title: Equal prices count once\nrepo: shop\nversions:\n  broken: {broken}\n"
            f"  fixed: {fixed}\ntests: [tests/test_shop.py]\n",
        )
        return fixed

    def merge(self, branch, *flags):
        self.repo.git("merge", "--no-ff", "--no-edit", *flags, branch)
        return self.repo.git("rev-parse", "HEAD")

    def claim(self, **keys):
        lines = [x for x in self.case.read_text().splitlines() if x.partition(":")[0] not in keys]
        self.case.write_text(
            "\n".join([*lines, *(f"{k}: {json.dumps(v)}" for k, v in keys.items())])
        )

    def checked(self, name="A"):
        return records(self.book)[name]

    def traced(self, name="A"):
        record = records(self.book, "trace")[name]
        assert record["status"] == "verified", record["problems"]
        return record["history"]

    def executed(self, *command):
        return report(self.book, *command)["summary"]["executed"]

    def run(self, *arguments):
        return invoke(self.book, *arguments)
