"""Divide records stably: by a hash of their names, never by their number or their order."""

from collections.abc import Mapping, Sequence

from faultbook.records.catalog import Heading
from faultbook.records.hashes import fraction

Name = tuple[int, str]  # a group outranks a family, and that an id, as the name of their union


def split(headings: Sequence[Heading], shares: Mapping[str, float]) -> list[str]:
    """Pick each case's part. Cases that a family or a group connects are never separated."""
    leaders: dict[Name, Name] = {}

    def leader(name: Name) -> Name:
        while leaders.setdefault(name, name) != name:
            leaders[name] = leaders[leaders[name]]
            name = leaders[name]
        return name

    for heading in headings:
        first, *others = sorted({leader(name) for name in _names(heading)})
        leaders.update(dict.fromkeys(others, first))
    return [_part(fraction(leader(_names(heading)[0])[1]), shares) for heading in headings]


def _names(heading: Heading) -> list[Name]:
    names = [(rank, name) for rank, name in enumerate((heading.group, heading.family)) if name]
    return names or [(2, heading.key)]


def _part(point: float, shares: Mapping[str, float]) -> str:
    # Sorted, so that the order in which the parts were named changes nothing.
    parts = sorted(name for name, share in shares.items() if share)
    for name in parts:
        point -= shares[name]
        if point < 0:
            return name
    return parts[-1]
