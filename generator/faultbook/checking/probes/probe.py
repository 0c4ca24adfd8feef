"""Putting a case's checks to another tree, with less and less of the fix until they can answer."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from faultbook.base import values
from faultbook.base.test_ids import TestId
from faultbook.checking.probes.causes import cause_of
from faultbook.checking.probes.controls import Controls
from faultbook.checking.probes.stand_ins import StandIns
from faultbook.checking.runnable import RunnableCase
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, Observation, is_failed_assertion, unobserved
from faultbook.evidence.presence import FIXED_FAILS_TOO, Reading, Sighting, judge_tree
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.pruning import pruned
from faultbook.repositories.entries import GitTree, changed_paths
from faultbook.repositories.modules import defines_tests

_MAX_TRIED_ALONE = 8  # functions
_NO_BUG_TO_SHOW = "passes, but so does the broken version under this Python"

Readings = dict[int, Reading]  # by the index of each watched check


@dataclass(frozen=True)
class Probe:
    """A case from a repository, with the outcomes of versions that `shows_a_bug` accepts."""

    runner: Runner
    runnable: RunnableCase
    outcomes: Mapping[str, Outcome]

    def ask(self, tree: GitTree, label: str, hash_seed: int = 0) -> Sighting:
        """Put any tree of the repository to the case's checks. `label` names it in findings."""
        controls, outcome = self._first_try(tree, hash_seed)
        controls.take = f"{tree.digest} {outcome.day}"
        readings = {i: _read(controls, i, outcome.observations[i]) for i in controls.failures}
        if not outcome.obstacle:
            outcome = _with_passes(outcome, _ask_with_less(controls, tree, readings))
            _ask_its_own_tests(controls, tree, readings, _cannot_run(readings))
            _ask_the_fix_again(controls, readings)
        return judge_tree(replace(outcome, cached=controls.are_cached), readings, label)

    def ask_commit(self, tree: GitTree, hash_seed: int, *, is_past: bool) -> Sighting:
        """Do as `ask` for one of many commits: as a rule in one run, and with no stand-in.

        The tests of one that `is_past` know nothing of the bug, so they excuse nothing.
        """
        controls, outcome = self._first_try(tree, hash_seed)
        controls.take = outcome.day  # so that all of a day's commits share their controls
        readings = {i: _read(controls, i, outcome.observations[i]) for i in controls.failures}
        if not outcome.obstacle:
            _ask_with_its_own_helpers(controls, tree, readings)
            if not is_past:
                _ask_its_own_tests(controls, tree, readings, stuck=[])
            _ask_the_fix_again(controls, readings)
            if outcome.python != self.outcomes["broken"].python:
                _ask_broken_again(controls, readings)
        outcome = replace(outcome, cached=controls.are_cached, imports=controls.imports)
        sighting = judge_tree(outcome, readings, "")
        stuck = [r for r in readings.values() if sighting.bug == "unknown" and not r.seen.passed]
        causes = frozenset(cause_of(controls, reading) for reading in stuck)
        return sighting._replace(causes=causes, is_spoilt=controls.is_spoilt)

    def _first_try(self, tree: GitTree, hash_seed: int) -> tuple[Controls, Outcome]:
        history = self.runnable.history
        assert history
        controls = Controls(self.runner, self.runnable, history, self.outcomes, hash_seed)
        return controls, controls.observe(history.ready_to_run(tree))


def _read(controls: Controls, index: int, seen: Observation) -> Reading:
    # A name that the fix brought in can go again while the fix stays, as the other checks can tell.
    if controls.lacks_a_name(seen) and not controls.only_lack_names:
        return Reading(seen)
    return Reading(seen, controls.role_failing_like(index, seen))


def _cannot_run(readings: Readings) -> list[int]:
    """List the tests that did not come to judge the code, but for those that met an accident."""

    def is_stuck(seen: Observation) -> bool:
        if not seen.is_evidence:
            return not seen.actual["value"].startswith("cannot be judged")
        return values.tag_of(seen.actual) == RAISED and not is_failed_assertion(seen)

    return [i for i, r in readings.items() if r.seen.test and not r.fails_like and is_stuck(r.seen)]


def _ask_with_less(controls: Controls, tree: GitTree, readings: Readings) -> list[Observation]:
    """Try only what the tests need of the fix's files, and then with the tree's own helpers.

    Gives all that it observed, also of the checks that are not watched.
    """
    observed: list[Observation] = []
    if not _cannot_run(readings):
        return observed
    history = controls.history
    tests = [seen.check for seen in controls.outcomes["fixed"].observations if seen.test]
    files = {TestId.parse(test).file for test in tests}
    whole, own = history.ready_to_run(tree), history.with_own_helpers(tree, files)
    for base, is_own in ((whole, False), (own, False), (own, True)):  # the configuration goes last
        for group in _groups(tests, readings):
            stuck = [i for i in _cannot_run(readings) if readings[i].seen.check in group]
            # Pruning helps only a test that did not load.
            if any(base is own or not readings[index].seen.is_evidence for index in stuck):
                lean = pruned(base, history.sorting_for(tree), group)
                answers = controls.observe_tests(lean, group, is_own=is_own)
                observed += answers.values()
                for index in stuck:
                    reading = _read(controls, index, answers[readings[index].seen.check])
                    is_news = reading.seen.is_evidence or not readings[index].seen.is_evidence
                    if is_news and _can_be_trusted(controls, index, reading, lean, group):
                        readings[index] = reading
    return observed


def _ask_with_its_own_helpers(controls: Controls, tree: GitTree, readings: Readings) -> None:
    """Try once more the tests that did not load, if the tree has other helpers than the fix."""
    stuck = [index for index in _cannot_run(readings) if not readings[index].seen.is_evidence]
    if not stuck or any(each.fails_like for each in readings.values()):
        return
    history = controls.history
    tests = [seen.check for seen in controls.outcomes["fixed"].observations if seen.test]
    whole = history.ready_to_run(tree)
    own = history.with_own_helpers(tree, {TestId.parse(test).file for test in tests})
    modules = (path for path in changed_paths(whole, own) if path.endswith(".py"))
    if all(defines_tests(own.entries.get(path) or whole.entries[path]) for path in modules):
        return
    lean = pruned(own, history.sorting_for(tree), tests)
    answers = controls.observe_tests(lean, tests)
    for index in stuck:
        reading = _read(controls, index, answers[readings[index].seen.check])
        if reading.seen.is_evidence and _can_be_trusted(controls, index, reading, lean, tests):
            readings[index] = reading


def _with_passes(outcome: Outcome, later: list[Observation]) -> Outcome:
    """Fill in the checks that gave no result at first. The watched ones go by their readings."""
    passes = {seen.check: seen for seen in later if seen.passed}
    filled = [s if s.is_evidence else passes.get(s.check, s) for s in outcome.observations]
    return replace(outcome, observations=filled)


def _groups(tests: list[str], readings: Readings) -> Iterator[list[str]]:
    """Yield all the tests, and then each function that does not load, as another may be why."""
    yield tests
    unloaded = (readings[i].seen for i in _cannot_run(readings) if not readings[i].seen.is_evidence)
    functions = dict.fromkeys(TestId.parse(seen.check).function for seen in unloaded)
    for function in itertools.islice(functions, _MAX_TRIED_ALONE):
        if (own := [test for test in tests if TestId.parse(test).function == function]) != tests:
            yield own


def _can_be_trusted(
    controls: Controls, index: int, reading: Reading, tree: GitTree, tests: list[str]
) -> bool:
    """Tell whether a test that is no longer quite the fix's still tells the versions apart."""
    seen = reading.seen
    if seen.passed:
        role = next(iter(controls.failures[index]))
        before = controls.observe_tests(tree, tests, under=role)[seen.check]
        return bool(controls.role_failing_like(index, before))
    if not reading.fails_like:
        return "NameError" not in seen.actual["value"]  # which may be the pruning's doing
    on_fixed = controls.observe_tests(tree, tests, under="fixed")[seen.check]
    return not controls.role_failing_like(index, on_fixed)


def _ask_its_own_tests(
    controls: Controls, tree: GitTree, readings: Readings, stuck: list[int]
) -> None:
    """Let them excuse the checks that fail as before, and stand in for those that are `stuck`."""
    returned = [index for index, each in readings.items() if each.fails_like and each.seen.test]
    if stuck or returned:
        stand_ins = StandIns(controls, tree)
        readings |= {index: stand_ins.excusing(index, readings[index]) for index in returned}
        readings |= {index: stand_ins.in_place_of(index, readings[index]) for index in stuck}


def _ask_broken_again(controls: Controls, readings: Readings) -> None:
    """Clear no tree by a run in which the bug could not have shown."""
    if all(each.seen.passed for each in readings.values()):
        again = controls.observe(controls.history.trees["broken"]).observations
        if all(again[index].passed for index in readings):
            readings |= {
                i: Reading(unobserved(r.seen, _NO_BUG_TO_SHOW)) for i, r in readings.items()
            }


def _ask_the_fix_again(controls: Controls, readings: Readings) -> None:
    """Blame no tree for a failure that the fixed version has now too, as when a date has passed."""
    for index in [index for index, reading in readings.items() if reading.fails_like]:
        again = controls.rerun("fixed", 0).observations[index]
        if controls.role_failing_like(index, again):
            readings[index] = Reading(readings[index].seen, remark=FIXED_FAILS_TOO)
