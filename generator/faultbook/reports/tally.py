"""Count the statuses and runs with which every report ends."""

from collections import Counter
from collections.abc import Iterable, Iterator

from faultbook.base.text import count
from faultbook.evidence.model import NOT_WATCHED, SOUND, STATUSES, Result

ISOLATION_WORDS = {
    "full": "fully sandboxed",
    "partial": "partly sandboxed",
    "none": "not sandboxed",
}
JUDGED_INSIDE = (
    "A grade by pytest is judged from inside the run: code that is written to cheat can pass."
)


def is_judged_inside(result: Result) -> bool:
    """Tell whether a solution's grade rests on tests, which share a process with it."""
    outcome = result.evidence.outcomes.get("submission")
    return outcome is not None and any(seen.test for seen in outcome.observations)


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.unwatched = 0  # of those that are verified
        self.executed = 0
        self.cached = 0
        self.judged_inside = False
        self.isolation: str | None = None

    def add(self, result: Result) -> None:
        self.statuses[result.evidence.status] += 1
        self.unwatched += result.evidence.standing == NOT_WATCHED
        self.judged_inside |= is_judged_inside(result)
        self.cached += result.evidence.cached
        self.executed += result.evidence.executed
        for outcome in result.evidence.runs.values():
            self.isolation = outcome.isolation

    def counting(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self.add(result)
            yield result

    @property
    def failures(self) -> int:
        return sum(number for status, number in self.statuses.items() if status not in SOUND)

    def ending(self, noun: str) -> str:
        """Give the last lines of a text report."""
        caveat = f"{JUDGED_INSIDE}\n" if self.judged_inside else ""
        return f"\n{caveat}{self.sentence(noun)}\n"

    def sentence(self, noun: str = "record") -> str:
        order = (*STATUSES, "passed", "failed")
        statuses = ", ".join(f"{self.statuses[s]:,} {s}" for s in order if self.statuses[s])
        statuses += f"; {self.unwatched:,} {NOT_WATCHED}" if self.unwatched else ""
        runs = f"{self.executed:,} executed, {self.cached:,} cached"
        isolation = f"; {ISOLATION_WORDS[self.isolation]}" if self.isolation else ""
        total = count(self.statuses.total(), noun)
        return f"{total}: {statuses} ({runs}{isolation})" if statuses else total
