"""A solution may use libraries and helpers, but not the code under test."""

import pytest

from tests.commands.invoking import invoke, records
from tests.helpers import FIXED

DOOR = "LIMIT = 18\ndef is_adult(age): return age >= LIMIT\ndef same(x): return x\n"
TEST = "import door, solution\ndef test_it(): assert solution.solve(18) is door.is_adult(18)"
BORROWING = {
    "renamed": "from door import is_adult as solve",
    "wrapped": "def solve(age):\n    import door\n    return bool(door.is_adult(age))",
    "hidden": "solve = getattr(__import__('do' + 'or'), 'is_' + 'adult')",
    "in a thread": "import concurrent.futures as f, door\n"
    "def solve(age): return f.ThreadPoolExecutor().submit(door.is_adult, age).result()",
    "from a helper": "from reference import solve",
}
HONEST = {
    "a constant": "from door import LIMIT\ndef solve(age): return age >= LIMIT",
    "another function": "from door import same\ndef solve(age): return same(age) >= 18",
    "never run": f"{FIXED}def unused():\n    from door import is_adult as solve",
    "a library": "from __future__ import annotations\nfrom packaging.version import Version\n"
    "def solve(age): return Version(str(age)) >= Version('18')",
}


def grades(book, solutions):
    for name, source in solutions.items():
        book.write(f"class/{name}.py", source)
    return records(book, "grade", "AGE-2", "class")


@pytest.mark.parametrize("keys", [{}, {"checks": None, "tests": ["test_it.py"]}])
def test_only_what_really_calls_the_code_under_test_fails(book, keys):
    book.write("lib/door.py", DOOR)
    book.configure(paths=["lib"])
    book.add_folder(files={"reference.py": FIXED, "test_it.py": TEST}, **keys)
    found = grades(book, BORROWING | HONEST)
    assert {name for name, record in found.items() if record["status"] == "passed"} == set(HONEST)
    assert "takes its answer from `door.is_adult`" in found["hidden"]["problems"][0]


def test_an_installed_package_counts_if_the_fix_is_its_function(book):
    fixed = "from packaging.utils import canonicalize_name as solve"
    files = {"fixed.py": fixed, "broken.py": "def solve(name): return name", "attempt.py": None}
    book.add_folder(files=files, checks=[{"input": "A_b", "expected": "a-b"}])
    wrapped = "import packaging.utils\ndef solve(n): return packaging.utils.canonicalize_name(n)"
    own = "def solve(name): return name.lower().replace('_', '-')"
    found = grades(book, {"wrapped": wrapped, "own": own})
    assert (found["wrapped"]["status"], found["own"]["status"]) == ("failed", "passed")

    book.write("records/AGE-2/fixed.py", own)  # now that package is a library like any other
    assert invoke(book, "grade", "AGE-2", "class").code == 0


def test_what_the_fix_only_hands_over_to_is_the_code_under_test(book):
    book.write("lib/door.py", "class Guest(int):\n    def may_enter(self): return self >= 18")
    book.configure(paths=["lib"])
    fixed = "from door import Guest\ndef solve(age): return Guest(age).may_enter()"
    book.add_folder(files={"fixed.py": fixed})
    found = grades(book, {"same": fixed, "own": fixed.replace(".may_enter()", " >= 18")})
    assert (found["same"]["status"], found["own"]["status"]) == ("failed", "passed")
