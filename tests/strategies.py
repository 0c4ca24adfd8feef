"""Data for the property tests: ordinary JSON, mixed with what only looks like a tagged value."""

import copy

from hypothesis import strategies as st

TAGS = "float int str bytes tuple set frozenset dict decimal date time object raised stopped"
ODD = ["", "nan", "inf", "0x10", "\ud800", "\x00", "$type", "2026-01-31", 10**400, -1, 2**63]

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6)
scalars |= st.sampled_from(ODD)


def _containers(inner):
    return (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", "", "$type", "value", "\udc80"]), inner)
        | st.fixed_dictionaries({"$type": st.sampled_from(TAGS.split()), "value": inner})
    )


any_json = st.recursive(scalars, _containers, max_leaves=8)

_hashable = st.recursive(
    scalars, lambda inner: st.tuples(inner) | st.frozensets(inner), max_leaves=3
)
python_data = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.sets(_hashable, max_size=3)
        | st.dictionaries(_hashable, inner, max_size=3)
    ),
    max_leaves=8,
)


@st.composite
def spoilt(draw, original):
    """A copy in which one value, at any depth, is replaced or removed."""
    data = copy.deepcopy(original)
    parent, key = draw(st.sampled_from(list(_places(data))))
    if draw(st.integers(0, 4)):
        parent[key] = draw(any_json)
    else:
        del parent[key]
    return data


@st.composite
def damaged(draw, original, pieces):
    """These bytes, with a few stretches replaced."""
    data = original
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from(pieces) | st.binary(max_size=3))
        data = data[:start] + piece + data[start + draw(st.integers(0, 6)) :]
    return data


def _places(data):
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from _places(data[key])
