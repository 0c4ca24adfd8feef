import ast

import pytest

from faultbook.evidence.mutants import MAX_MUTANTS, mutants_of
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


def changes(source, broken="", entry=None):
    return [mutant.changed.strip() for mutant in mutants_of(source, broken, entry)]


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
    ],
)
def test_each_kind_of_small_change_is_made(line, mutated):
    assert mutated in changes(line)


def test_a_mutant_is_valid_and_keeps_every_other_line_byte_for_byte():
    mutants = mutants_of(RICH, "", None)
    assert len(mutants) > 15
    for mutant in mutants:
        ast.parse(mutant.source)
        pairs = zip(RICH.split("\n"), mutant.source.split("\n"), strict=True)
        assert [n for n, (old, new) in enumerate(pairs, 1) if old != new] == [mutant.line]


def test_mutants_are_distinct_and_come_in_the_same_order_each_time():
    mutants = mutants_of(RICH, "", None)
    assert len({ast.dump(ast.parse(mutant.source)) for mutant in mutants}) == len(mutants)
    assert mutants == mutants_of(RICH, "", None)


def test_annotations_comments_docstrings_and_prints_are_left_alone():
    assert [m.changed for m in mutants_of(RICH, "", None) if m.line <= 3] == [
        f"def solve(rows: list[int | None], größe={n}):  # 1 < 2" for n in (1, 3)
    ]


def test_the_cap_spares_the_lines_of_the_repair_and_they_come_first():
    lines = "".join(f"x{n} = {n} + 1\n" for n in range(100))
    mutants = mutants_of(lines + "y = a <= b\n", lines + "y = a < b\n", None)
    assert len(mutants) == MAX_MUTANTS
    assert [mutant.in_repair for mutant in mutants] == [True] * 3 + [False] * (MAX_MUTANTS - 3)


def test_the_harness_and_its_fixtures_are_never_touched():
    assert {mutant.line for mutant in mutants_of(program(FIXED), program(BROKEN), "solve")} == {2}


def test_helpers_are_part_of_the_solution_unless_the_harness_reads_them():
    source = "N = 1\nLIMIT = 18\ndef solve(x): return x[N][LIMIT]\nprint(solve(FIXTURES[N]))\n"
    assert {mutant.line for mutant in mutants_of(source, "", "solve")} == {2, 3}


def test_a_main_block_is_left_alone():
    assert changes("if __name__ == '__main__':\n    solve(1 + 1)\n") == []


def test_a_source_that_does_not_parse_has_no_mutants():
    assert changes("x = 1 +") == []
