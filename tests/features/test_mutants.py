import ast

import pytest

from faultbook.features.strength.mutants import MAX_MUTANTS, mutants_of
from faultbook.harnesses.program.solutions import beside_harness, beside_main
from tests.helpers import BROKEN, FIXED, program

RICH = '''def solve(rows: list[int | None], größe=2):  # 1 < 2\r
    """Keep 3."""\r
    print("rows", len(rows) + 1)\r
    total = "é" * 0 or -1\r
    for row in rows:\r
        if not row or (row  # a < b\r
                       <= größe):\r
            continue\r
        total += max(row, 1)\r
    return total\r
'''


def mutate(fixed, broken="", has_harness=False):
    if has_harness:
        return mutants_of(fixed, broken, lambda m, lines: beside_harness(m, {"solve"}, lines))
    return mutants_of(fixed, broken, lambda module, _: beside_main(module, {"solve"}))


def changes(source):
    return [mutant.changed.strip() for mutant in mutate(source)]


@pytest.mark.parametrize(
    ("line", "mutated"),
    [
        ("x = a < b", "x = a <= b"),
        ("x = a < b", "x = a >= b"),
        ("x = a not in b", "x = a in b"),
        ("x = (a)+(b)", "x = (a)-(b)"),
        ("x += a", "x -= a"),
        ("x = 5", "x = 4"),
        ("x = 5", "x = 6"),
        ("x = a and b", "x = a or b"),
        ("x = not a", "x = a"),
        ("if a: b", "if not a: b"),
        ("x = min(a)", "x = max(a)"),
        ("a.sort()", "pass"),
        ("a.sort(\n    key=b)", "if False: a.sort("),
        ("x = f'é {a + 1:3} 1'", "x = f'é {a + 2:3} 1'"),
    ],
)
def test_each_kind_of_small_change_is_made(line, mutated):
    assert mutated in changes(line)


def test_a_mutant_is_valid_and_keeps_every_other_line_byte_for_byte():
    mutants = mutate(RICH)
    assert len(mutants) > 15
    for mutant in mutants:
        ast.parse(mutant.source)
        pairs = zip(RICH.split("\n"), mutant.source.split("\n"), strict=True)
        assert [n for n, (old, new) in enumerate(pairs, 1) if old != new] == [mutant.line]


def test_mutants_are_distinct_and_come_in_the_same_order_each_time():
    mutants = mutate(RICH)
    assert len({ast.dump(ast.parse(mutant.source)) for mutant in mutants}) == len(mutants)
    assert mutants == mutate(RICH)


def test_annotations_comments_docstrings_and_prints_are_left_alone():
    assert [m.changed for m in mutate(RICH) if m.line <= 3] == [
        f"def solve(rows: list[int | None], größe={n}):  # 1 < 2" for n in (1, 3)
    ]


def test_the_cap_spares_the_lines_of_the_repair_and_they_come_first():
    lines = "".join(f"x{n} = {n} + 1\n" for n in range(100))
    mutants = mutate(lines + "y = a <= b\n", lines + "y = a < b\n")
    assert len(mutants) == MAX_MUTANTS
    assert [mutant.in_repair for mutant in mutants] == [True] * 3 + [False] * (MAX_MUTANTS - 3)


def test_the_harness_and_its_fixtures_are_never_touched():
    assert {
        mutant.line for mutant in mutate(program(FIXED), program(BROKEN), has_harness=True)
    } == {2}


def test_helpers_are_part_of_the_solution_unless_the_harness_reads_them():
    source = "N = 1\nLIMIT = 18\ndef solve(x): return x[N][LIMIT]\nprint(solve(FIXTURES[N]))\n"
    assert {mutant.line for mutant in mutate(source, has_harness=True)} == {2, 3}


def test_a_main_block_is_left_alone():
    assert changes("if __name__ == '__main__':\n    solve(1 + 1)\n") == []


def test_what_only_a_main_block_uses_is_left_alone():
    source = "def solve(): f(1)\ndef main(): solve(2)\nif __name__ == '__main__': main()\n"
    assert {mutant.line for mutant in mutate(source)} == {1}


def test_without_its_entry_a_programs_solution_is_what_the_repair_touched():
    fixed, broken = (program(code).replace("solve", "admit") for code in (FIXED, BROKEN))
    assert {mutant.line for mutant in mutate(fixed, broken, has_harness=True)} == {2}


def test_a_source_that_does_not_parse_has_no_mutants():
    assert changes("x = 1 +") == []
