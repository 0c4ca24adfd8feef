"""Running a candidate's tests before the fix and after it, and saying what that shows."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.base.trees import Tree
from faultbook.checking.accidents import AccidentError, log_without_accidents, spoilt_checks
from faultbook.evidence.runs import outcome_of_runs
from faultbook.execution.runner import Runner
from faultbook.features.capture.choosing import (
    Trial,
    by_function,
    ending_of,
    failed,
    in_words,
    passed,
)
from faultbook.features.capture.intent import Intent
from faultbook.features.capture.left_out import Reason
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.log import Note, TestLog, observe_each
from faultbook.harnesses.tests.missing_names import lacks_a_name
from faultbook.records import limits
from faultbook.records.model import Role
from faultbook.repositories.history import History

_MAX_TESTS_TRIED = 50_000  # with their parameters
_NO_ATTRIBUTE = re.compile(r"AttributeError: .* object has no attribute '(\w+)'")

Objection = tuple[Reason, str]


@dataclass(frozen=True)
class Trials:
    runner: Runner
    harness: TestHarness  # of the tests that the change touched
    history: History

    def alone(self) -> Trial:
        """Run those tests before the fix, and after it only the ones that did not pass."""
        return self._trial(self.harness.tests, [])

    def after_earlier_tests(self) -> Trial | None:
        """Do the same, with the tests that come before them in their files, if any do."""
        fixed, touched = self.history.trees["fixed"], self.harness.tests
        earlier: list[str] = []
        for file in dict.fromkeys(TestId.parse(test).file for test in touched):
            defined = definitions_in(fixed.files.get(file, b"")) if file.endswith(".py") else ()
            tests = {TestId(file, each.place): each for each in defined if each.is_test}
            ids = list(tests)
            while ids and not any(map(ids[-1].is_within, touched)):
                ids.pop()
            # A table of parameters may have thousands of rows, and seldom prepares for anything.
            earlier += (str(test) for test in ids[:-1] if "parametrize" not in tests[test].words)
        # Also if all are among the touched: alone, those that passed were not run after the fix.
        together = list(dict.fromkeys([*touched, *earlier]))
        return self._trial(together, touched) if len(together) > 1 else None

    def objection(self, trial: Trial, intent: Intent | None) -> Objection | None:
        """Say why these runs show no fix, if so. Without an `intent`, a feature will do."""
        broken, after = trial.before[0], trial.fixed

        def is_new(log: TestLog, name: str) -> bool:
            if not (intent and self.lacks_a_name(log, name)):
                return False
            return not (intent.is_fix and self._was_written(ending_of(log, name).exception))

        if mended := trial.mended_since_broken():
            is_feature = all(is_new(broken, name) for name in mended)
            return ("feature", in_words(broken, mended[0])) if is_feature else None
        for role, log in zip(("broken", "attempt"), trial.before, strict=False):
            for name in after.collected:
                ending = ending_of(log, name)
                if passed(after.endings.get(name)) and not passed(ending) and not failed(ending):
                    is_feature = is_new(log, name)
                    return (
                        "feature" if is_feature else "cannot-run",
                        f"{role}: {in_words(log, name)}",
                    )
        not_passed = [name for name in after.collected if not passed(after.endings.get(name))]
        if failing := [name for name in not_passed if failed(after.endings.get(name))]:
            outcome = outcome_of_runs(after.runs, observe_each(after, failing), None)
            refused = dict(spoilt_checks(outcome, None, should_fail=False))
            if truly := [name for index, name in enumerate(failing) if index not in refused]:
                return "not-fixed", in_words(after, truly[0])
            return "cannot-run", f"fixed: {clip(failing[0], 150)}: {refused[0].message}"
        not_run = not_passed + [note.uncollected or "" for note in after.uncollected]
        if not_run or after.fault:
            return "cannot-run", f"fixed: {in_words(after, not_run[0] if not_run else '')}"
        if broken.collected:
            return "passed-before", ""
        return (
            "no-tests",
            "pytest collects none of those that changed, or its configuration deselects them",
        )

    def lacks_a_name(self, log: TestLog, name: str) -> bool:
        ending, is_test_file = ending_of(log, name), self.history.repository.is_test_file
        source = self.history.trees["fixed"].files.get(TestId.parse(name).file, b"")
        return lacks_a_name(ending.exception, ending.traceback, source, is_test_file)

    def _was_written(self, exception: str) -> bool:
        """Tell whether the code had an attribute before, and only failed to set it."""
        found, before = _NO_ATTRIBUTE.match(exception), self.history.changes["fixed"].before
        sources = (before.files.get(path, b"") for path in self.history.repaired_files())
        return bool(found and any(f".{found[1]} =".encode() in source for source in sources))

    def _trial(self, tests: Sequence[str], subjects: Sequence[str]) -> Trial:
        """Run these tests. If there are `subjects`, the others only prepare for them."""
        before = [self._run(role, tests) for role in self.history.trees if role != "fixed"]
        doubtful = [n for log in before for n in log.collected if not passed(log.endings.get(n))]
        if subjects:
            are_in_doubt = any(TestId.parse(n).is_within(s) for n in doubtful for s in subjects)
            again = tests if are_in_doubt else []
        elif any(log.fault or log.uncollected for log in before):
            again = tests
        else:
            numbered = [test for test in tests if TestId.parse(test).is_numbered]
            functions = by_function(doubtful).keys() - by_function(numbered).keys()
            again = [f for f in by_function(doubtful) if f in functions] + numbered
        trial = Trial(before, self._run("fixed", again) if again else TestLog(), subjects)
        if not (renamed := trial.renamed()):
            return trial
        # Each of the others is now named by itself, as it may have been within a class or a file.
        others = [f for f in by_function(before[0].collected) if f not in renamed]
        return self._trial([*others, *(n for names in renamed.values() for n in names)], subjects)

    def _run(self, role: Role, tests: Sequence[str]) -> TestLog:
        once = functools.partial(self._run_however_many, self.history.trees[role], tests)
        try:
            return log_without_accidents(self.runner, once, should_fail=role != "fixed")
        except AccidentError as error:
            raise AccidentError(f"{role} {error}") from error

    def _run_however_many(self, tree: Tree, tests: Sequence[str]) -> TestLog:
        """Run more tests than a case may have. One with too many parameters spoils no other."""
        # First as a case would run them, so that checking the case finds the run in the cache.
        log = self.harness.try_tests(self.runner, tree, tests)
        if limits.CHECKS < len(log.collected) <= _MAX_TESTS_TRIED and log.untried:
            return self.harness.try_tests(self.runner, tree, tests, most=_MAX_TESTS_TRIED)
        are_too_many_to_list = log.fault and log.runs[-1].limit == "output"
        if len(log.collected) <= _MAX_TESTS_TRIED and not are_too_many_to_list:
            return log
        if len(tests) == 1:
            refusal = Note(uncollected=tests[0], error="has too many parameters to try")
            return TestLog(runs=log.runs, uncollected=[refusal])
        return TestLog.joined([self._run_however_many(tree, [test]) for test in tests])
