"""Choosing the few releases to run."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from faultbook.evidence.timeline import ReleaseState
from faultbook.repositories.releases import Release, age_order

_ALL_ARE_RUN = 12  # if there are no more than this
_MAX_EARLIER = 12  # runs, where the first affected release is that hard to find
_ENOUGH_EARLIER = 7
_MAX_ON_A_LINE = 8
_MAX_SIDE_LINES = 4
_STRIDE = 4


@dataclass
class Sample:
    """The releases that were run for one case."""

    releases: Sequence[Release]  # by version
    run: Callable[[Release], ReleaseState]
    after_fix: Set[Release]
    before_broken: Set[Release]  # the broken version and its ancestors
    earlier: Set[Release]  # those, and the others from before the fix. No new tag joins them.
    states: dict[Release, ReleaseState] = field(default_factory=dict)

    def take(self) -> None:
        if len(self.releases) <= _ALL_ARE_RUN:
            for release in self.releases:
                self._ask(release)
            return
        self._go_back([each for each in reversed(self.releases) if each in self.earlier])
        self._go_forward(sorted(self.after_fix, key=age_order))
        for line in itertools.islice(self._side_lines(), _MAX_SIDE_LINES):
            self._go_forward(line)
            previous = self.releases[max(0, self.releases.index(line[0]) - 1)]
            if self.state_of(previous) == "unknown":
                self._ask(previous)  # which tells whether the line's first mended it
        for previous, release in itertools.pairwise(self.releases):
            if release in self.after_fix and previous not in self.after_fix:
                self._ask(release)

    def heed(self, seen_before: Mapping[Release, ReleaseState]) -> None:
        """Take in the runs of earlier builds, but only if one contradicts what is inferred."""
        if any(self.state_of(r) not in (state, "unknown") for r, state in seen_before.items()):
            for release in seen_before:
                self._ask(release)

    def state_of(self, release: Release) -> ReleaseState:
        """Give what it showed, or else what the nearest runs before and after it agree on."""
        if release in self.states:
            return self.states[release]
        peers = [r for r in self.states if (r in self.after_fix) == (release in self.after_fix)]
        if release in self.earlier:  # a later backport says nothing of where its line began
            peers = [other for other in peers if other in self.earlier]
        older = [other for other in peers if release.descends_from(other)]
        newer = [other for other in peers if other.descends_from(release)]
        nearest = [r for r in older if not any(o != r and o.descends_from(r) for o in older)]
        nearest += [r for r in newer if not any(o != r and r.descends_from(o) for o in newer)]
        states = {self.states[other] for other in nearest}
        return states.pop() if older and newer and len(states) == 1 else "unknown"

    def _ask(self, release: Release) -> ReleaseState:
        if release not in self.states:
            self.states[release] = self.run(release)
        return self.states[release]

    def _go_back(self, line: Sequence[Release]) -> None:
        """Stride back from the fix, and find each end of what is affected."""
        for release in itertools.islice(filter(self.before_broken.__contains__, line), 1):
            self._ask(release)
        for place in _strides(len(line)):
            state = self._ask(line[place])
            self._bisect(line, _MAX_EARLIER)
            if (state == "unknown" and place) or self._runs_on(line) >= _MAX_EARLIER:
                break
        # A line of maintenance that was never merged lies between no two runs.
        known = [place for place, r in enumerate(line) if self.state_of(r) != "unknown"]
        for release in line[: max(known, default=0)]:
            if self._runs_on(line) < _ENOUGH_EARLIER and self.state_of(release) == "unknown":
                self._ask(release)

    def _go_forward(self, line: Sequence[Release]) -> None:
        """Run the first and the newest, and those whose places start the newest's in binary.

        A new release's places are then among its predecessor's. So are those of a bisection
        between the two, which is why a new tag costs one run even if it has the bug again.
        """
        last = len(line) - 1
        if not line or self._ask(line[0]) == self._ask(line[last]) == "unknown":
            return
        for bits in range(last.bit_length()):
            self._ask(line[last >> bits << bits])
        self._bisect(line, self._runs_on(line) + _MAX_ON_A_LINE)

    def _bisect(self, line: Sequence[Release], most: int) -> None:
        """Close in on each end of what is affected along a line."""
        while self._runs_on(line) < most:
            places = (place for place, release in enumerate(line) if release in self.states)
            for low, high in itertools.pairwise(places):
                pair = {self.states[line[low]], self.states[line[high]]}
                if high - low > 1 and len(pair) > 1 and "affected" in pair:
                    self._ask(line[roundest_between(low, high)])
                    break
            else:
                return

    def _runs_on(self, line: Sequence[Release]) -> int:
        return sum(release in self.states for release in line)

    def _side_lines(self) -> Iterator[list[Release]]:
        """Yield each line of later releases that lack the fix's commit, and may have a backport."""
        left = [r for r in self.releases if r not in self.after_fix and r not in self.earlier]
        lines: list[list[Release]] = []
        for release in sorted(left, key=age_order):
            if line := next((each for each in lines if release.descends_from(each[-1])), None):
                line.append(release)
            else:
                lines.append([release])
        return iter(lines)


def _strides(length: int) -> list[int]:
    places = (0, *(_STRIDE**power for power in range(length.bit_length())), length - 1)
    return sorted({place for place in places if 0 <= place < length})


def roundest_between(low: int, high: int) -> int:
    """Pick the number that ends in most binary zeros. It stays the same as `high` grows."""
    return max(range(low + 1, high), key=lambda number: number & -number)
