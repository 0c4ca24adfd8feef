"""Whether two failures are the same, once what differs from run to run is set aside."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from faultbook.base import values
from faultbook.evidence.observations import RAISED, Observation

_LINE_OF_CHECK = re.compile(r'File "<check>", line (\d+)')
_FRAME = re.compile(r'File "([^"\n]*)", line \d+')
_HANDLED = re.compile(r"(?m)^(.*)\n\nDuring handling of the above exception")
# A date, a time or a UUID is one token, since two runs may share a part that a third does not.
_TOKEN = re.compile(
    r"[\w.]{0,30}(?:date|time)\([\d, ]+|-?\w+(?:(?:[-:.]|(?<=\d) (?=\d\d:))\w+)*|\S"
)
_MAX_ALIGNED = 3_000  # tokens, which takes time by their square


def kind_of(seen: Observation) -> object:
    """Give what no time or temporary name can change: the exception, or the kind of value."""
    tag = values.tag_of(seen.actual)
    if tag != RAISED:
        return tag, seen.wrong_kind
    return seen.actual["value"].partition(":")[0], _LINE_OF_CHECK.findall(seen.stderr)


def says_the_same(
    before: Observation, now: Observation, reruns: Sequence[Observation] = ()
) -> bool:
    """Compare what two failures of one kind say. `reruns` are more runs of the first one's code."""
    if values.tag_of(before.actual) != RAISED and values.equal(before.actual, now.actual):
        return True
    old, new = _tokens(before), _tokens(now)
    if old == new:
        return True
    varying = {place for other in reruns for place in _differences(old, _tokens(other))}
    # Where all of a message varies, as a key may, who raised it is all there is to go by.
    raisers = {_is_raised_by_the_test(seen) for seen in (before, now)} - {None}
    return bool(varying) and len(raisers) < 2 and varying.issuperset(_differences(old, new))


def _is_raised_by_the_test(seen: Observation) -> bool | None:
    files = _FRAME.findall(seen.stderr)
    return files[-1] == seen.test.path if files and seen.test else None


def _tokens(seen: Observation) -> list[str]:
    if values.tag_of(seen.actual) != RAISED:
        text = json.dumps(seen.actual, sort_keys=True)
    elif (text := seen.actual["value"]).startswith("Failed: "):
        # `pytest.warns` says "DID NOT WARN" also when its block raised, as a removed keyword does.
        text = "\n".join([text, *_HANDLED.findall(seen.stderr)])
    text = _FRAME.sub("File", values.OBJECT_ADDRESS.sub("", text))  # lines move with every edit
    # Spaces are tokens too, as they can be the bug.
    return list(filter(None, re.split(f"({_TOKEN.pattern})", text)))


def _differences(old: list[str], new: list[str]) -> Iterator[float]:
    """Yield the place of each token that differs. What is inserted stands between two."""
    if len(old) == len(new):
        yield from (
            place for place, pair in enumerate(zip(old, new, strict=True)) if len({*pair}) > 1
        )
    elif len(old) + len(new) > _MAX_ALIGNED:
        yield -len(new)
    else:
        for kind, start, end, _, _ in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind != "equal":
                yield from range(start, end) or [start - 0.5]
