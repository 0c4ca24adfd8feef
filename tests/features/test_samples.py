import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.features.grading import samples
from faultbook.features.grading.samples import Sample, read_samples
from faultbook.records.json_text import split_values

ROWS = [
    {"task_id": "A-1", "solution": 'x = "é}]"\n', "extra": [{"a": []}]},
    {"instance_id": "A-2", "model_patch": "--- a\n", "model_name_or_path": "org/m"},
    {"task_id": 11, "completion": "    pass", "model": "模型"},
]
READ = [
    ("run", "A-1", 'x = "é}]"\n', "solution"),
    ("org/m", "A-2", "--- a\n", "model_patch"),
    ("模型", "11", "    pass", "completion"),
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="run.jsonl", encoding=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_samples(tmp_path / name, encoding))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.jsonl", LINES),
        ("run.json", LINES.strip()),
        ("run.jsonl.gz", gzip.compress(LINES.encode())),
        ("run.jsonl", gzip.compress(LINES.encode())),
        ("run.jsonl", LINES.replace("}\n", "}\r\n\r\n").encode("utf-16")),
        ("run.jsonl", "".join(f"\ufeff{line}\n" for line in LINES.splitlines())),
        ("run.json", json.dumps(ROWS)),
        ("run.json.gz", gzip.compress(json.dumps(ROWS, indent=2).encode("utf-8-sig"))),
        ("run.jsonl", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("run.json", json.dumps(dict(zip("abc", ROWS, strict=True)), indent=1)),
    ],
    ids=range(10),
)
def test_every_layout_gives_the_same_rows(read, name, content):
    assert [(s.model, s.task, s.answer, s.key) for s in read(content, name)] == READ


def test_a_fence_around_a_list_costs_no_row(read):
    found = read(f"```json\n{json.dumps(ROWS, indent=2)}\n```")
    assert [(s.model, s.task, s.answer, s.key) for s in found if not s.fault] == READ


def test_an_object_of_predictions_gives_each_its_key_as_its_id(read):
    [sample] = read('{"A-1": {"model_patch": "p"}}')
    assert (sample.task, sample.answer) == ("A-1", "p")


@pytest.mark.parametrize("in_a_list", [False, True])
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ('{"task_id": A-1}', "is not valid JSON"),
        ('{"task_id": "A-1", "solution": "\\d"}', "is not valid JSON"),
        ("7", "is not an object"),
        ('{"solution": "x"}', "needs a `task_id`"),
        ('{"task_id": "A-1", "solution": ["x"]}', "`solution` must be a string"),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_the_rest_go_on(read, row, fault, in_a_list):
    rows = [json.dumps(ROWS[0]), row, json.dumps(ROWS[1])]
    first, bad, last = read(
        "[\n" + ",\n".join(rows) + "\n]" if in_a_list else "\n" + "\n".join(rows)
    )
    assert (first.line, first.fault, last.line, last.fault) == (2, None, 4, None)
    assert (bad.line, fault in bad.fault) == (3, True)


@pytest.mark.parametrize("answer", [', "solution": null', ', "completion": ""'])
def test_a_row_with_an_empty_answer_is_still_a_sample(read, answer):
    assert read(f'{{"task_id": "A-1"{answer}}}') == [Sample(1, "run", "A-1")]


@pytest.mark.parametrize(
    "content",
    [LINES[:-9], json.dumps(ROWS)[:-9], gzip.compress(LINES.encode() * 9999)[:-99]],
    ids=range(3),
)
def test_a_file_that_is_cut_off_keeps_its_rows_and_says_so(read, content):
    *whole, last = read(content)
    assert (len(whole) >= 2, any(s.fault for s in whole), bool(last.fault)) == (True, False, True)


def test_a_row_with_no_answer_field_is_refused_and_its_keys_are_named(read):
    [sample] = read('{"task_id": "A-1", "model": "m", "response": "x = 1"}')
    assert sample.fault.endswith("or a `model_patch`, and has `response`")


def test_a_row_in_a_legacy_encoding_needs_the_option(read):
    data = b"\n" + LINES.splitlines()[0].encode("cp1252")
    [refused], [sample] = read(data), read(data, encoding="cp1252")
    assert (refused.line, "`encoding`" in refused.fault, sample.answer) == (2, True, READ[0][2])


def test_an_overlong_line_costs_only_its_own_row(read, monkeypatch):
    monkeypatch.setattr(samples, "_CHUNK", 50)
    monkeypatch.setattr(samples, "_PIECE_SIZE", 200)
    long, *rest = read(json.dumps(ROWS[0] | {"solution": "x" * 999}) + "\n" + LINES)
    assert ("exceeds the limit" in long.fault, [s.line for s in rest]) == (True, [2, 3, 4])


@given(st.lists(st.text('\\"{}[],\n aé'), min_size=1, max_size=4))
def test_a_list_is_cut_at_its_rows_whatever_they_hold(answers):
    rows = [{"solution": answer} for answer in answers]
    text = json.dumps(rows, indent=1)
    assert [(line, json.loads(text[start:end])) for line, start, end in split_values(text)] == [
        (2 + 3 * index, row) for index, row in enumerate(rows)
    ]


@pytest.mark.parametrize(
    "layout", ["[{}, {}, {}]", "[{}\n, {}\n, {}]", "//\n[\n  {},\n  {},\n  {}\n]"]
)
def test_a_bad_row_costs_no_other_however_the_list_is_laid_out(read, layout):
    bad = '{"task_id": "A-1", "solution": "\\d", "extra": [{"a": "]"}]}'
    found = read(layout.format(json.dumps(ROWS[0]), bad, json.dumps(ROWS[1])))
    assert [sample.task for sample in found[-3:]] == ["A-1", None, "A-2"]
