import pytest

from faultbook.features.grading.answers import code_in, completed
from faultbook.harnesses.program.solutions import without_own_harness
from faultbook.records.patch_text import patch_in
from tests.helpers import BROKEN, FIXED, program

QUOTING = 'def solve(x):\n    """As in:\n    ```\n    solve(1)\n    ```\n    """\n'
BODY = "    return age >= 18\n"
PATCH = "--- a/README.md\n+++ b/README.md\n@@ -1,2 +1,2 @@\n ```\n-a\n+b\n"


@pytest.mark.parametrize(
    "answer",
    [
        FIXED,
        f"```python\n{FIXED}```",
        f"Sure!\n\n```\n{FIXED}```\n\nThat's `>=` now.",
        f"Here it is: ```Python3\n{FIXED}```",
        f"~~~py title=a.py\n{FIXED}~~~\n",
        f"```python\n{FIXED.rstrip()}```",
        f"```python\n{FIXED}",
        f"```python\n{FIXED}```\n".replace("\n", "\r\n"),
        "1. Use this:\n\n   ```python\n   def solve(age):\n       return age >= 18\n   ```",
        f"It was:\n```python\n{BROKEN}```\nNow:\n```python\n{FIXED}```\nUse:\n```\nsolve(1)\n```",
        f"```sh\npip install x\n```\n```python\n{FIXED}```\n```text\ndef solve: a function\n```",
        f"{FIXED}```\nThis compares with `>=`.",
    ],
)
def test_code_is_taken_from_its_fence(answer):
    assert code_in(answer, "solve").strip() == FIXED.strip()


@pytest.mark.parametrize("wrapping", ["{}", "```python\n{}```", "````\n{}````"])
def test_a_fence_in_a_docstring_is_part_of_the_code(wrapping):
    assert code_in(wrapping.format(QUOTING), "solve") == QUOTING


@pytest.mark.parametrize(
    "answer", [f"```python\n{BODY}```", f"{BODY}```\nUse:\n```\nsolve(1)\n```"]
)
def test_a_body_keeps_its_indentation(answer):
    assert code_in(answer, "solve") == BODY


@pytest.mark.parametrize(
    "answer", ["", " \n", "# to do\n", "No.\n```python\n```", "```js\nf()\n```"]
)
def test_an_answer_may_hold_no_code(answer):
    assert code_in(answer, "solve") == ""


@pytest.mark.parametrize(
    "wrapping", ["{}", "```diff\n{}```", "Try:\n```sh\nls\n```\n```\n{}```\nDone."]
)
def test_a_patch_is_taken_from_its_fence_and_keeps_its_own(wrapping):
    assert patch_in(wrapping.format(PATCH)) == PATCH


def test_code_is_no_patch():
    assert patch_in(FIXED) == patch_in(f"```\n{FIXED}```") == ""


HEAD = "from math import floor\nLIMIT = 18\n"
PROMPT = f'{HEAD}def solve(\n    age,\n):\n    """Admit adults."""\n'
NEEDING = "def solve(age):\n    return floor(age) >= LIMIT\n"


@pytest.mark.parametrize(
    ("completion", "whole"),
    [
        (BODY, PROMPT + BODY),
        (f"\n{BODY}", f"{PROMPT}\n{BODY}"),
        ("age += 0\n" + BODY, f"{PROMPT}    age += 0\n{BODY}"),
        (NEEDING, HEAD + NEEDING),
        (FIXED, FIXED),
        (HEAD + NEEDING, HEAD + NEEDING),
        ("solve = bool", "solve = bool"),
    ],
)
def test_a_completion_continues_the_broken_code_as_far_as_it_needs_to(completion, whole):
    assert completed(completion, f"{PROMPT}    return age > LIMIT\n", "solve") == whole


HELPER = "def part(n):\n    return n / TWO\n"
MAIN = "def solve(n):\n    return part(math.floor(n))\n"


@pytest.mark.parametrize(
    "blocks",
    [
        ["import math", "TWO = 2", HELPER, MAIN],
        [MAIN, f"import math\nTWO = 2\n{HELPER}", "n = input()\nsolve(n)"],
        ["import math\nTWO = 2\ndef part(n): return 0\ndef solve(n): return 0", HELPER, MAIN],
        [f"import math\nTWO = 2\n{HELPER}assert solve(1) == 9\nprint(part(int(input())))", MAIN],
        [MAIN, f"import math\nTWO = 2\n{HELPER}", "solve(3)\nlist = None"],
        [f"import math\nTWO = 2\n{HELPER}{MAIN}", "from solution import solve", "solve: [1.5]"],
        [f"import math\nTWO = 2\ndef part(n): return 0\n{MAIN}", HELPER],
        [f"import math\nTWO = 2\n{MAIN}", f"{HELPER}found = solve(1)\ntotal = found + 1"],
        [
            "from math import *",
            "def round(n): return n / 2",
            "def solve(n): return round(floor(n))",
        ],
    ],
)
def test_an_answer_may_span_several_fences(blocks):
    answer = "".join(f"Next:\n```python\n{block.rstrip()}\n```\n" for block in blocks)
    exec(code_in(answer, "solve"), namespace := {})
    assert namespace["solve"](3.5) == 1.5


def test_a_block_is_taken_for_any_name_that_the_checks_may_want():
    answer = "```\nclass Cart: pass\n```\nAnd:\n```\nclass Shop: pass\n```\n```\nShop(1)\n```"
    assert code_in(answer, "solve", ["Cart", "Shop"]) == "class Cart: pass\nclass Shop: pass\n"


BUILT_UP = (
    "try:\n    import math\nexcept ImportError:\n    exit()\n"
    "AGES = []\ndef solve(age):\n    return age in AGES\n"
    "for n in range(18, 99):\n    AGES.append(n)\n"
)


@pytest.mark.parametrize(
    "source",
    [
        program(BUILT_UP),
        BUILT_UP + "import sys\ndef main():\n    sys.exit(solve(input()))\nmain()\n",
        BUILT_UP + "ok = solve(1 / 0)\nprint(ok)\nif not ok:\n    quit()\n",
    ],
)
def test_a_whole_program_loses_its_harness_and_keeps_its_lines(source):
    module = without_own_harness(source, "solve")
    exec(module, namespace := {})
    assert (namespace["solve"](17), namespace["solve"](18)) == (False, True)
    assert (module.startswith(BUILT_UP), module.count("\n")) == (True, source.count("\n"))


@pytest.mark.parametrize("rest", ["solve(900)\n", "if __name__ == '__main__':\n    exit(solve(1))"])
def test_a_module_that_does_not_exit_as_it_loads_is_left_alone(rest):
    assert without_own_harness(BUILT_UP + rest, "solve") == BUILT_UP + rest
