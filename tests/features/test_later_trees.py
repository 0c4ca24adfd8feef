"""Following a case into a later tree: its moved files, and its tests' lost imports."""

from faultbook.base.trees import Tree
from faultbook.features.regressions.places import present_path
from faultbook.harnesses.tests.optional_imports import with_optional_imports


def test_a_file_is_found_after_a_move():
    tree = Tree.of({"read.py": b"1", "src/lib/rates.csv": b"2", "old/rates.csv": b"0"})
    assert present_path("lib/rates.csv", tree) == "src/lib/rates.csv"
    assert present_path("lib/gone.csv", tree) is None


def test_a_missing_name_stays_unbound_and_every_line_keeps_its_number():
    source = (
        "\ufefffrom __future__ import annotations\r\nimport os.path, gone as é\r\n"
        "from os import (  # a remark\r\n    gone,\r\n    sep as slash,\r\n)\r\n"
        "import sys; line = sys._getframe().f_lineno"
    )
    exec(with_optional_imports(source.encode()), names := {})
    assert set(names) == {"__builtins__", "annotations", "os", "slash", "sys", "line"}
    assert names["line"] == 7
    assert with_optional_imports(b"import (") == b"import ("
