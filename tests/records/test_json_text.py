import pytest

from faultbook.records import limits
from faultbook.records.json_text import parse_json
from faultbook.records.problems import RecordError


@pytest.mark.parametrize("innermost", ["[]", "{}", "[1]", '{"a": "b"}'])
@pytest.mark.parametrize(("opening", "closing"), [("[0, ", "]"), ('{"a": ', "}")])
def test_nesting_is_allowed_up_to_the_limit_and_no_further(innermost, opening, closing):
    def nested(depth):
        return opening * (depth - 1) + innermost + closing * (depth - 1)

    assert parse_json(nested(limits.NESTING))
    with pytest.raises(RecordError, match="is nested more than"):
        parse_json(nested(limits.NESTING + 1))
