"""Asking a tree's own test of the same name, where the fix's cannot speak for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from faultbook.base.test_ids import TestId
from faultbook.checking.probes.controls import Controls
from faultbook.evidence.likeness import kind_of, says_the_same
from faultbook.evidence.observations import Observation, is_failed_assertion
from faultbook.evidence.presence import Reading
from faultbook.harnesses.tests.editions import assertion_of, has_statement, rows_of, values_of
from faultbook.harnesses.tests.namesakes import imports_the_same, namesake_of, source_of
from faultbook.harnesses.tests.pruning import pruned
from faultbook.records.model import Role
from faultbook.repositories.entries import GitTree
from faultbook.repositories.test_files import with_test_paths_of


class StandIns:
    """The namesakes of some checks, in a tree that has its own tests."""

    def __init__(self, controls: Controls, tree: GitTree) -> None:
        self.controls, self.tree = controls, tree
        self.repository = with_test_paths_of(tree, controls.history.as_configured)
        self._known: dict[str, _Namesake | None] = {}

    def in_place_of(self, index: int, reading: Reading) -> Reading:
        """Let the namesake answer for a test that cannot run, or say why it cannot."""
        namesake, answers = self._answers(reading.seen)
        if namesake is None:
            return reading._replace(remark="it has no test of that name to stand in")
        failures = [seen for seen in answers if seen.is_evidence and not seen.passed]
        for seen in failures:
            if role := self._role_failing_like(index, namesake, seen):
                return Reading(_standing_in(seen, reading.seen), role)
        if wrong := next(filter(is_failed_assertion, failures), None):
            return Reading(_standing_in(wrong, reading.seen))
        if not answers or not all(seen.passed for seen in answers):
            return reading._replace(remark=f"its own `{namesake.id}` cannot tell either")
        if doubt := self._blindness(index, namesake, answers, reading.seen):
            return reading._replace(remark=f"its own `{namesake.id}` passes, but {doubt}")
        return Reading(_standing_in(answers[0], reading.seen, whole=len(answers) > 1))

    def excusing(self, index: int, reading: Reading) -> Reading:
        """Set a failure aside if the namesake asserts the same and passes."""
        seen, fixed = reading.seen, self.controls.history.trees["fixed"]
        namesake, answers = self._answers(seen)
        if not (namesake and answers and all(each.passed for each in answers) and seen.test):
            return reading
        assertion = assertion_of(TestId.parse(seen.check), seen.test.failed_at, fixed)
        is_kept = assertion and has_statement(namesake.id, self.tree, assertion)
        if not (is_kept or self.controls.lacks_a_name(seen)):
            return reading
        if self._blindness(index, namesake, answers, seen):
            return reading
        moved = "has the same assertion and passes" if is_kept else "passes"
        moved += ", so only its set-up has moved"
        return Reading(
            seen,
            remark=f"so does {reading.fails_like}, but its own `{namesake.id}` {moved}",
        )

    def _answers(self, check: Observation) -> "tuple[_Namesake | None, list[Observation]]":
        """Run the namesake, with the check's own parameters if it still has them."""
        test, history = TestId.parse(check.check), self.controls.history
        if test.function not in self._known:
            found = namesake_of(test, history.trees["fixed"], self.tree, self.repository)
            self._known[test.function] = found and _Namesake(self, found)
        if (namesake := self._known[test.function]) is None:
            return None, []
        same = namesake.on_its_tree.get(str(namesake.id._replace(parameters=test.parameters)))
        return namesake, [same] if same else list(namesake.on_its_tree.values())

    def _role_failing_like(
        self, index: int, namesake: "_Namesake", seen: Observation
    ) -> str | None:
        role = self.controls.role_failing_like(index, seen, anywhere=True)
        on_fixed = namesake.under("fixed")[seen.check]
        if role:
            return None if _are_alike(on_fixed, seen) else role
        failing = self.controls.failures[index]
        roles = (r for r in failing if _are_alike(namesake.under(r)[seen.check], seen))
        return next(roles, None) if on_fixed.passed else None

    def _blindness(
        self, index: int, namesake: "_Namesake", answers: Sequence[Observation], check: Observation
    ) -> str | None:
        """Say why the namesake's passing may not mean that the bug is gone.

        A revert brings back the test as it was before the fix, and that passes with the bug.
        """
        role = next(iter(self.controls.failures[index]))
        before = [namesake.under(role)[seen.check] for seen in answers]
        if all(seen.passed for seen in before):
            return f"it passes on {role} too"
        test = TestId.parse(check.check)
        if test.parameters and TestId.parse(answers[0].check).parameters != test.parameters:
            return f"it lacks the parameters `{test.parameters}`"
        if any(self.controls.role_failing_like(index, seen, anywhere=True) for seen in before):
            return None
        failing = [seen.check for seen in before if seen.is_evidence and not seen.passed]
        if any(namesake.under("fixed")[name].passed for name in failing):
            return None
        # It runs on neither version, or fails on both by a later change. Only its text can tell.
        failure = self.controls.failures[index][role].test
        assert failure
        if not self._is_the_same_test(test, failure.failed_at, namesake.id):
            return "it lacks what the fix added to that test"
        return None

    def _is_the_same_test(self, test: TestId, failed_at: str | None, namesake: TestId) -> bool:
        """Tell whether it has the values of the failing assertion, and most that the fix added."""
        history = self.controls.history
        fixed, kept = history.trees["fixed"], values_of(namesake, self.tree)
        assertion = assertion_of(test, failed_at, fixed)
        if assertion and any(row and row not in kept for row in rows_of(assertion)):
            return False
        added = values_of(test, fixed) - values_of(test, history.original)
        is_new = not source_of(test, history.original)
        has_most = (added - kept).total() <= added.total() // 4
        return (
            bool(added or is_new)
            and has_most
            and imports_the_same(test, fixed, namesake, self.tree)
        )


@dataclass
class _Namesake:
    stand_ins: StandIns
    id: TestId

    def __post_init__(self) -> None:
        self._under: dict[Role, dict[str, Observation]] = {}

    @cached_property
    def on_its_tree(self) -> dict[str, Observation]:
        return self.stand_ins.controls.observe_all(self.stand_ins.tree, str(self.id))

    def under(self, role: Role) -> dict[str, Observation]:
        """Run it on the code of one of the case's own versions."""
        if role not in self._under:
            tree = pruned(self.stand_ins.tree, self.stand_ins.repository, [str(self.id)])
            tests = list(self.on_its_tree)
            self._under[role] = self.stand_ins.controls.observe_tests(tree, tests, under=role)
        return self._under[role]


def _are_alike(before: Observation, now: Observation) -> bool:
    is_failure = before.is_evidence and not before.passed
    return is_failure and kind_of(before) == kind_of(now) and says_the_same(before, now)


def _standing_in(seen: Observation, check: Observation, *, whole: bool = False) -> Observation:
    assert seen.test
    name = TestId.parse(seen.check).function if whole else seen.check
    return replace(seen, check=check.check, test=replace(seen.test, stand_in=name))
