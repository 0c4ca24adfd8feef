import pytest

from faultbook.records import limits
from faultbook.records.names import id_fault
from tests.helpers import CHECKS, FIXED, json_case
from tests.records.reading import problem, read

SUBMISSION = {"kind": "submission", "id": "s", "task": "Admit.", "source": FIXED, "checks": CHECKS}


def review(**claim):
    return {"review": {"claims": [{"claim": "It works.", "verdict": "unclear"} | claim]}}


@pytest.mark.parametrize("field", ["id", "title", "contract", "root_cause", "repair"])
def test_a_missing_field_is_named(book, field):
    record = json_case()
    del record[field]
    assert problem(book.add(record, "a.json")).message == f"{field}: this required field is missing"


def test_a_missing_field_points_to_its_misspelling(book):
    record = json_case()
    record["implementations"]["fixed"] = {"sorce": FIXED}
    assert problem(book.add(record)).message == (
        "implementations.fixed.source: this required field is missing "
        "(is `sorce` a misspelling of it?)"
    )


def test_unknown_fields_are_kept_and_the_attempt_is_optional(book):
    record = json_case(attempt=None, kind="bug", source="a tracker", ours={"a": [1]})
    assert read(book.add(record))[0].raw == record


@pytest.mark.parametrize("name", ["a", "FA-1", "0.x_y", "a" * 100, "console"])
def test_ids_that_can_name_a_folder_everywhere_are_allowed(name):
    assert id_fault(name) is None


@pytest.mark.parametrize(
    "name", ["", "-a", "../a", "a b", "é", "a\n", "a" * 101, "con", "NUL.txt", "x.", "Index.html"]
)
def test_other_ids_are_refused(book, name):
    assert problem(book.add(json_case(name), "a.json")).message.startswith("id: ")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"title": " "}, "title: is empty"),
        ({"title": 7}, "title: expected `str`, got `int`"),
        ({"withdrawn": ""}, "withdrawn: is empty"),
        ({"aliases": ["a/b"]}, "aliases[0]: `a/b` must start"),
        ({"entry": "f()"}, "entry: must be the name of a function"),
        ({"checks": [{"expected": 1}]}, "checks[0]: needs exactly one of `input`"),
        ({"checks": [{"input": 1, "args": [], "expected": 1}]}, "needs exactly one of `input`"),
        ({"checks": [{"input": 1}]}, "checks[0]: needs exactly one of `expected` and `raises`"),
        ({"checks": [{"input": 1, "raises": "an error"}]}, "checks[0].raises: must be the name"),
        ({"checks": [{"input": {"$type": "x"}, "expected": 1}]}, "checks[0].input: is not a valid"),
        ({"checks": CHECKS[:1] * (limits.CHECKS + 1)}, "length <= 1000"),
        ({"checks": CHECKS, "files": {"../a": ""}}, "is not a relative path"),
        ({"checks": CHECKS, "files": {"/a": ""}}, "is not a relative path"),
        ({"checks": CHECKS, "files": {"Fixed.py": ""}}, "collides"),
        ({"checks": CHECKS, "files": {"a": "", "a/b": ""}}, "collides"),
        ({"checks": CHECKS, "files": {"a": {"base64": "?"}}}, "valid base64"),
    ],
)
def test_a_bad_case_names_the_field_and_the_cause(book, change, cause):
    assert cause in problem(book.add(json_case(**change))).message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "Submission"}, 'kind: must be exactly "submission"'),
        ({"task": None}, "needs its own `task` and `checks`, or a `case`"),
        (review(verdict="true"), "must be `contradicted` or `supported` or `unclear`"),
        (review(findings=[{"text": "x", "line": 3}]), "findings[0].line: names line 3, but"),
        (review(findings=[{"text": "x", "line": 0}]), "the source has lines 1 to 2"),
    ],
)
def test_a_bad_submission_names_the_field_and_the_cause(book, change, cause):
    assert cause in problem(book.add(SUBMISSION | change)).message
