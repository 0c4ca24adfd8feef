"""Compiling around a long literal changes nothing that a program can see."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faultbook.base.trees import Tree
from faultbook.execution.guest import literals
from faultbook.harnesses.program.harness import program_job
from tests.execution.support import needs_sandbox

pytestmark = needs_sandbox

PAD = repr("p" * literals.MIN_LINE)
ROWS = f"rows = [{PAD}, 'a b', 1000, (1, 2), [3]]"
KEYED = f"rows = [{PAD}, {{1: [2]}}]"  # not JSON
TRAPS = {
    "line numbers": f"{ROWS}\nprint(rows)\n1 / 0",
    "changed by the program": f"{KEYED}\nrows[1][1].append(3)\nprint(rows)",
    "twice": f"{ROWS}\nrows.pop()\n{ROWS}\nprint(rows)",
    "in a string": f"text = '''\n{ROWS}\n'''\nprint(text)",
    "in brackets": f"print(dict(\n{ROWS}\n))",
    "continued": f"for _ in 'ab': \\\n{ROWS}\nprint(rows)",
    "after a carriage return": f"a = 1\r{ROWS}\nprint(rows)",
    "two statements": f"{ROWS}; print(1)\nprint(rows)",
    "two targets": f"a = {ROWS}\nprint(a is rows)",
    "a name": f"len = 3\nrows = [{PAD}, len]\nprint(rows)",
    "JSON's words": f"rows = [{PAD}, null, true, NaN]\nprint(rows)",
    "a function": f"a = 1\nrows = [{PAD}, lambda: a]\nprint(rows[1]())",
    "it raises": f"print(1)\nrows = [{PAD}, 1 / 0]",
    "it warns": f"rows = [{PAD}, '\\d']\nprint(rows)",
    "a set": f"rows = [{PAD}, {{8, 0, 16, 24, 'a', 'b'}}]\nprint(rows)",
    "identity": f"{ROWS}\nother = 'a b'\nprint(rows[1] is other)",
    "ids": f"{ROWS}\nprint(id(rows[2]) == id(1000))",
    "pickled": f"import pickle\nrows = [{PAD}, 'a b', 'a b']\nprint(pickle.dumps(rows))",
    "its size": f"import sys\n{ROWS}\nprint(sys.getsizeof(rows))",
    "a coding": f"# coding: latin-1\nrows = [{PAD}, 'é']\nprint(ascii(rows))",
    "too deep": f"rows = [{PAD}, {'[' * 250}{']' * 250}]\nprint(1)",
    "too many digits": f"rows = {'1' * 5000}\nprint(1)",
    "a later syntax error": f"{ROWS}\nprint(",
}


def compiled(source):
    return literals.compile_quickly(source.encode(), "fixed.py")


def rows_of(code):
    namespace = {}
    exec(code, namespace)
    return repr(namespace["rows"])


@pytest.mark.parametrize("source", TRAPS.values(), ids=TRAPS)
def test_no_trap_fools_it(forked, plain, source):
    text = source + "\n" if source[0] == "#" else f"\n{source}\n"
    runs = [runner.run(program_job(Tree.of_source("a.py", text))) for runner in (plain, forked)]
    assert len({(run.stdout, run.stderr, run.exit_code) for run in runs}) == 1


def test_comparing_with_none_does_not_turn_it_off():
    assert compiled(f"\n{ROWS}\nabsent = rows is None\n")


DATA = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("aé,:()[]{}# ", max_size=4)
    | st.sampled_from(["None", "comma", ",)"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.sampled_from(["a", "comma", ""]), inner, max_size=3)
    ),
    max_leaves=8,
)
TOKENS = [*"[](){},:-+.e_ 01", "'a'", "''", "'", "None", "True", "null", ",)", "1e9", "#", "\t"]


@given(DATA)
def test_any_data_keeps_its_value_and_types(value):
    source = f"\nrows = [{PAD}, {value!r}]\n"
    assert rows_of(compiled(source)) == rows_of(source)


@settings(max_examples=500)
@given(
    st.sampled_from(["%s", "(%s)", "[%s]", "{'a': %s}"]),
    st.lists(st.sampled_from(TOKENS), max_size=4),
)
@pytest.mark.filterwarnings("ignore")
def test_whatever_it_accepts_python_reads_alike(frame, tokens):
    source = f"\nrows = [{PAD}, {frame % ''.join(tokens)}]\n"
    code = compiled(source)
    assert code is None or rows_of(code) == rows_of(source)
