"""Finding the hunks of a fix without which a check fails."""

from collections.abc import Collection, Iterator, Sequence

from faultbook.checking.accidents import AccidentError
from faultbook.checking.probes.commits import CommitProbe
from faultbook.evidence.story import same_checks
from faultbook.repositories.hunks import Hunk

_PARTS = 4


class Trimmer:
    """Runs a case's checks on parts of its fix. Raises `AccidentError` for a run that is spoilt."""

    def __init__(self, probe: CommitProbe) -> None:
        self.probe = probe
        self.hunks = probe.history.hunks
        self._known = {frozenset(self.hunks.all): True}

    def whole(self) -> list[Hunk]:
        """Give all the fix, less its changelog and its manual unless the checks read those."""
        code = self.hunks.counted(())
        return code if self.suffice(code) else self.hunks.all

    def minimal(self) -> list[Hunk]:
        """Drop ever smaller groups of hunks, until no single one can go."""
        kept = self.whole()
        size = len(kept)
        while kept:
            size, before = max(1, size // _PARTS), len(kept)
            for group in [kept[start : start + size] for start in range(0, len(kept), size)]:
                if self.suffice(rest := [hunk for hunk in kept if hunk not in group]):
                    kept = rest
            if size == 1 and len(kept) == before:
                break
        # A file that gives way to a folder goes unasked.
        return self.hunks.made_in(self.hunks.tree_with(kept)) or kept

    def spare_among(self, chosen: Sequence[Hunk]) -> Iterator[Hunk]:
        whole = self.hunks.tree_with(chosen).digest
        for hunk in chosen:
            rest = [each for each in chosen if each != hunk]
            if self.hunks.tree_with(rest).digest != whole and self.suffice(rest):
                yield hunk

    def suffice(self, chosen: Collection[Hunk]) -> bool:
        if (key := frozenset(chosen)) not in self._known:
            self._known[key] = self._passes(key)
        return self._known[key]

    def _passes(self, chosen: Collection[Hunk]) -> bool:
        probe = self.probe
        tree = probe.history.ready_to_run(self.hunks.tree_with(chosen))
        if tree.digest == probe.history.trees["broken"].digest:
            return False
        outcome = probe.runnable.run_like(probe.runner, tree, probe.outcomes["fixed"])
        probe.count(is_cached=outcome.cached)
        if outcome.is_accident:
            raise AccidentError(f"a part of the fix {outcome.fault}")
        return outcome.passed and same_checks(outcome, probe.outcomes["fixed"])
