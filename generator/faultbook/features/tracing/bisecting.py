"""Searching one line of commits for the oldest that has a bug, past those that cannot tell."""

from collections.abc import Callable, Container, Mapping, Sequence

from faultbook.evidence.timeline import Presence
from faultbook.features.tracing.sampling import roundest_between

_STRIDE = 4
_BEYOND_A_WALL = (1, 2, 4, *(_STRIDE**power for power in range(2, 12)))


def oldest_with_bug(
    line: Sequence[str], ask: Callable[[str], Presence], *suspects: Container[str]
) -> str:
    """Go back from the first commit, which has the bug, but never past one that lacks it.

    Each group of `suspects` is searched before the next, and before all the others.
    """
    seen: dict[int, Presence] = {0: "present"}
    groups = [[place for place, commit in enumerate(line) if commit in each] for each in suspects]
    while True:
        end = min((place for place, bug in seen.items() if bug == "absent"), default=len(line))
        oldest = max(place for place, bug in seen.items() if bug == "present" and place < end)
        if oldest + 1 == end:
            return line[oldest]
        if oldest + 1 not in seen:
            place = _towards_the_edge(seen, oldest, groups, len(line))
        elif (beyond := _beyond_the_wall(seen, oldest + 1, end)) is not None:
            place = beyond
        else:
            return line[oldest]
        seen[place] = ask(line[place])


def _towards_the_edge(
    seen: Mapping[int, Presence], oldest: int, groups: Sequence[list[int]], length: int
) -> int:
    """Stride until the bug is not seen, and then halve the gap: first among the suspects."""
    edge = min((place for place in seen if place > oldest), default=None)
    for likely in groups:
        if ahead := [place for place in likely if oldest < place < (edge or length)]:
            passed = likely.index(ahead[0])
            if edge:
                return likely[_between(passed - 1, passed + len(ahead), len(likely))]
            return ahead[min((_STRIDE - 1) * passed, len(ahead) - 1)]
        if oldest in likely:
            return oldest + 1
    return _between(oldest, edge, length) if edge else min(_STRIDE * oldest + 1, length - 1)


def _between(low: int, high: int, length: int) -> int:
    """Count from the root, so that many cases ask the same commits, and share their builds."""
    return length - roundest_between(length - high, length - low)


def _beyond_the_wall(seen: Mapping[int, Presence], wall: int, end: int) -> int | None:
    """Pick a commit behind one that cannot tell, in case only a stretch of them is unsound."""
    for step in _BEYOND_A_WALL:
        is_sampled = any(wall + step <= place < min(wall + 2 * step, end) for place in seen)
        if wall + step < end and not is_sampled:
            return wall + step
    last = max(place for place in seen if place < end)
    if end - last == 1:
        return None
    # If an older commit passes, the bug began after it, and may show right there.
    return (last + end) // 2 if end in seen else end - 1
