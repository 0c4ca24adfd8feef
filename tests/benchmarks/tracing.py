"""`faultbook trace` against `git bisect run` with plain pytest, on a small library's history.

python -m tests.benchmarks.tracing [CASES] [COMMITS]
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import FAULTBOOK, measure
from tests.benchmarks.regressions import FUNCTIONS, MODULES, part_of
from tests.helpers import Casebook
from tests.repositories.making import Repo

# The peer is told a commit that passes, which `trace` has to find out. It keeps its bytecode.
_BISECT = """
git bisect start {broken} {first} &&
git bisect run sh -c 'git show {fixed}:{file} > test_it.py &&
  PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {python} -m pytest -qx test_it.py::{test}' &&
git rev-parse refs/bisect/bad >> ../found && git bisect reset
"""


def run(root, cases, commits):
    repo, book = Repo(root / "library"), Casebook(root / "book")
    book.configure(repos={"library": {"path": str(repo.root)}}, jobs=None)
    first, origins, bugs = _history(repo, cases, commits)
    bisections, broken = ["unset PYTHONDONTWRITEBYTECODE"], repo.git("rev-parse", "HEAD")
    for number in range(cases):
        bugs.remove(number)
        file, test = f"tests/test_part_{number % MODULES}.py", f"test_share_{number}"
        fixed = repo.commit(f"Fix {number}", _module(number % MODULES, bugs, commits + number))
        case = {"title": f"Bug {number}", "repo": "library", "tests": [f"{file}::{test}"]}
        case["versions"] = {"broken": broken, "fixed": fixed}
        book.write(f"records/BUG-{number:03}/case.yml", json.dumps(case))
        bisections.append(_BISECT.format(**locals(), python=sys.executable))
        broken = fixed

    measure([*FAULTBOOK, "check"], book.root)  # as `capture` leaves the cache
    ours = measure([*FAULTBOOK, "trace"], book.root)
    theirs = measure(["sh", "-ec", "\n".join(bisections)], repo.root)
    found = [json.loads(p.read_text())["origin"] for p in sorted(book.records.glob("*/case.yml"))]
    assert found == origins == (root / "found").read_text().split()
    return {
        "trace, s": ours.wall,
        "git bisect run, s": theirs.wall,
        "ratio": theirs.wall / ours.wall,
        "ratio of CPU": theirs.cpu / ours.cpu,
    }


def _history(repo, cases, commits):
    """Change one module in each commit. Some bring a bug in, and half of those lines change again.

    That is about how often `git blame` misses the origin in real histories.
    """
    chance, bugs, origins = random.Random(0), set(), {}
    imports = "".join(f"from library.part_{part} import *\n" for part in range(MODULES))
    files = {"library/__init__.py": imports}
    for part in range(MODULES):
        files |= part_of(part, bugs)
    first = repo.commit("Start", files)
    planted = dict(zip(chance.sample(range(commits), cases), range(cases), strict=True))
    for index in range(commits):
        number = planted.get(index, chance.randrange(MODULES * FUNCTIONS))
        bugs |= {number} if index in planted else set()
        commit = repo.commit(f"Change {index}", _module(number % MODULES, bugs, index))
        origins |= {number: commit} if index in planted else {}
    return first, [origins[number] for number in range(cases)], bugs


def _module(part, bugs, edition):
    files = part_of(part, bugs)
    code = files[path := f"library/part_{part}.py"]
    if part % 2:
        code = code.replace("share + 0 for", f"share + 0 * {edition} for")
    # Bytecode is taken for fresh if its source has the same size, and was written in that second.
    return files | {path: code.ljust(10_000 + edition, "#")}


if __name__ == "__main__":
    sizes = [*map(int, sys.argv[1:]), *(20, 1000)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in run(Path(folder), *sizes).items():
            print(f"{name}: {figure:.2f}", flush=True)
