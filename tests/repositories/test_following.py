"""Where a fix's lines lie in today's files."""

import pytest

from faultbook.base.trees import Tree
from faultbook.repositories.following import present_path, repaired_lines


def test_a_file_is_found_after_a_move():
    tree = Tree.of({"read.py": b"1", "src/lib/rates.csv": b"2", "old/rates.csv": b"0"})
    assert present_path("lib/rates.csv", tree) == "src/lib/rates.csv"
    assert present_path("lib/gone.csv", tree) is None


@pytest.mark.parametrize(
    ("broken", "fixed", "current", "places"),
    [
        ("abc", "aXc", "12aXc", [(4, 4, False)]),
        ("abc", "aXYc", "12abc", [(4, 4, True)]),
        ("ac", "aXYc", "1ac", [(3, 3, True)]),  # its lines are gone, so the one after them
        ("abbc", "ac", "1abbc", [(3, 4, True)]),  # what it removed is there again
        ("abcde", "XbcdY", "Xbcde", [(1, 1, False), (5, 5, True)]),
        ("a", "aX", "", [(1, 1, True)]),
    ],
)
def test_a_fix_s_lines_are_followed_into_today_s_file(broken, fixed, current, places):
    assert list(repaired_lines(broken, fixed, current)) == places
