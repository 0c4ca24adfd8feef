"""Putting a case's checks to another tree, with less and less of the fix until they can answer."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from faultbook.base import values
from faultbook.base.test_ids import TestId
from faultbook.checking.probes.controls import Controls
from faultbook.checking.probes.stand_ins import StandIns
from faultbook.checking.runnable import RunnableCase
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED, Observation, is_failed_assertion, unobserved
from faultbook.evidence.presence import Cause, Reading, Sighting, judge_tree
from faultbook.execution.runner import Runner
from faultbook.harnesses.tests.missing_names import lacks_a_package, modules_named_in
from faultbook.harnesses.tests.pruning import pruned
from faultbook.repositories.entries import GitTree, changed_paths
from faultbook.repositories.modules import defines_tests

FIXED_FAILS_TOO = "so does the fixed version when it is run again, so the cause is not in the code"
NO_BUG_TO_SHOW = "passes, but so does the broken version under this Python"

Readings = dict[int, Reading]  # by the index of each watched check


class Edition(NamedTuple):
    """A tree with less of the fix's tests."""

    tree: GitTree
    has_own_config: bool = False
    is_a_guess: bool = False  # then why a test does not run there is no news
    most_alone: int = 8  # functions, each of which is also tried without the others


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
        readings = _read_all(controls, outcome)
        if not outcome.obstacle:
            later = _ask_with_less(controls, tree, readings, _every_edition)
            outcome = _with_passes(outcome, later)
            _excuse_by_its_own_tests(controls, tree, readings)
            _ask_its_own_tests(controls, tree, readings)
            _ask_the_fix_again(controls, readings)
        return _sighting(controls, outcome, readings, label)

    def ask_commit(
        self, tree: GitTree, hash_seed: int, *, is_past: bool, is_usual: bool
    ) -> Sighting:
        """Do as `ask` in fewer runs, for one of many commits. No test of its own stands in.

        The tests of one that `is_past` know nothing of the bug. If the runner `is_usual`, the
        case's versions had the same.
        """
        controls, outcome = self._first_try(tree, hash_seed)
        controls.take = outcome.day  # so that all of a day's commits share their controls
        readings = _read_all(controls, outcome)
        if not outcome.obstacle:
            _ask_with_less(controls, tree, readings, _likely_editions)
            if not is_past:
                _excuse_by_its_own_tests(controls, tree, readings)
            if not is_usual or outcome.day != self.outcomes["fixed"].day:
                _ask_the_fix_again(controls, readings)
            if outcome.python != self.outcomes["broken"].python:
                _ask_broken_again(controls, readings)
        return _sighting(controls, outcome, readings, "")

    def _first_try(self, tree: GitTree, hash_seed: int) -> tuple[Controls, Outcome]:
        history = self.runnable.history
        assert history
        controls = Controls(self.runner, self.runnable, history, self.outcomes, hash_seed)
        return controls, controls.observe(history.ready_to_run(tree))


def _sighting(controls: Controls, outcome: Outcome, readings: Readings, label: str) -> Sighting:
    outcome = replace(outcome, cached=controls.are_cached, imports=controls.imports)
    sighting = judge_tree(outcome, readings, label)
    causes = {_cause(controls, each) for each in readings.values() if not each.seen.passed}
    return sighting._replace(
        causes=frozenset(causes if sighting.bug == "unknown" else ()), is_spoilt=controls.is_spoilt
    )


def _cause(controls: Controls, reading: Reading) -> Cause:
    """Judge what may keep a check from telling."""
    if reading.remark:
        return "environment" if reading.remark == FIXED_FAILS_TOO else "code"
    if modules := modules_named_in(failure := str(reading.seen.actual)):
        is_own = modules <= {*controls.history.own_packages}
        # If a whole package of its own is missing, it may only lie in another folder.
        return "code" if is_own and not lacks_a_package(failure) else "environment"
    if not reading.seen.is_evidence:
        return "environment"
    is_judged = is_failed_assertion(reading.seen) or controls.lacks_a_name(reading.seen)
    return "code" if is_judged else "code or packages"


def _read_all(controls: Controls, outcome: Outcome) -> Readings:
    return {i: _read(controls, i, outcome.observations[i]) for i in controls.failures}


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


def _every_edition(whole: GitTree, own: GitTree) -> list[Edition]:
    return [
        Edition(whole),
        Edition(own),
        Edition(own, has_own_config=True),
    ]  # the configuration goes last


def _likely_editions(whole: GitTree, own: GitTree) -> list[Edition]:
    """Try a tree's own helpers only if it has others than the fix. Its tests always differ."""
    entries = (
        own.entries.get(p) or whole.entries[p]
        for p in changed_paths(whole, own)
        if p.endswith(".py")
    )
    guess = Edition(own, is_a_guess=True, most_alone=0)
    return [Edition(whole, most_alone=2)] + [guess] * (not all(map(defines_tests, entries)))


def _ask_with_less(
    controls: Controls,
    tree: GitTree,
    readings: Readings,
    editions: Callable[[GitTree, GitTree], list[Edition]],
) -> list[Observation]:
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
    for base, is_own, is_a_guess, most_alone in editions(whole, own):
        for group in _groups(tests, readings, most_alone):
            stuck = [i for i in _cannot_run(readings) if readings[i].seen.check in group]
            # Pruning helps only a test that did not load.
            if any(base is own or not readings[index].seen.is_evidence for index in stuck):
                lean = pruned(base, history.sorting_for(tree), group)
                answers = controls.observe_tests(lean, group, is_own=is_own)
                observed += answers.values()
                for index in stuck:
                    reading = _read(controls, index, answers[readings[index].seen.check])
                    is_news = reading.seen.is_evidence or not (
                        is_a_guess or readings[index].seen.is_evidence
                    )
                    if is_news and _can_be_trusted(controls, index, reading, lean, group):
                        readings[index] = reading
    return observed


def _with_passes(outcome: Outcome, later: list[Observation]) -> Outcome:
    """Fill in the checks that gave no result at first. The watched ones go by their readings."""
    passes = {seen.check: seen for seen in later if seen.passed}
    filled = [s if s.is_evidence else passes.get(s.check, s) for s in outcome.observations]
    return replace(outcome, observations=filled)


def _groups(tests: list[str], readings: Readings, most: int) -> Iterator[list[str]]:
    """Yield all the tests, and then each function that does not load, as another may be why."""
    yield tests
    unloaded = (readings[i].seen for i in _cannot_run(readings) if not readings[i].seen.is_evidence)
    functions = dict.fromkeys(TestId.parse(seen.check).function for seen in unloaded)
    for function in itertools.islice(functions, most):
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


def _excuse_by_its_own_tests(controls: Controls, tree: GitTree, readings: Readings) -> None:
    if returned := [i for i, each in readings.items() if each.fails_like and each.seen.test]:
        stand_ins = StandIns(controls, tree)
        readings |= {index: stand_ins.excusing(index, readings[index]) for index in returned}


def _ask_its_own_tests(controls: Controls, tree: GitTree, readings: Readings) -> None:
    if stuck := [index for index in _cannot_run(readings) if not readings[index].remark]:
        stand_ins = StandIns(controls, tree)
        readings |= {index: stand_ins.in_place_of(index, readings[index]) for index in stuck}


def _ask_broken_again(controls: Controls, readings: Readings) -> None:
    """Clear no tree by a run in which the bug could not have shown."""
    if all(each.seen.passed for each in readings.values()):
        again = controls.observe(controls.history.trees["broken"]).observations
        if all(again[index].passed for index in readings):
            for index, (seen, _, _) in readings.items():
                readings[index] = Reading(unobserved(seen, NO_BUG_TO_SHOW))


def _ask_the_fix_again(controls: Controls, readings: Readings) -> None:
    """Blame no tree for a failure that the fixed version has now too, as when a date has passed."""
    for index in [index for index, reading in readings.items() if reading.fails_like]:
        again = controls.rerun("fixed", 0).observations[index]
        if controls.role_failing_like(index, again):
            readings[index] = Reading(readings[index].seen, remark=FIXED_FAILS_TOO)
