"""Choosing a captured case's tests, from what they did on each version."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.harnesses.tests.log import Note, TestLog
from faultbook.records import limits


@dataclass(frozen=True)
class Trial:
    """The same tests on the versions before the fix, and on the fixed one."""

    before: Sequence[TestLog]  # broken, and the attempt if there is one
    fixed: TestLog
    subjects: Sequence[str] = ()  # the tests in question, if others ran only to prepare for them

    def is_check(self, name: str) -> bool:
        """Tell whether a test passes when fixed, and gives evidence on the other versions."""
        endings = [log.endings.get(name) for log in self.before]
        return passed(self.fixed.endings.get(name)) and all(passed(e) or failed(e) for e in endings)

    def mended(self) -> list[str]:
        """List the tests that go from failing to passing: first those that fail on broken."""
        failing = (n for log in self.before for n in log.collected if failed(log.endings.get(n)))
        return [n for n in dict.fromkeys(failing) if self.is_check(n) and self._is_subject(n)]

    def mended_since_broken(self) -> list[str]:
        return [name for name in self.mended() if not passed(self.before[0].endings[name])]

    def renamed(self) -> dict[str, list[str]]:
        """Number the parameters of each function whose ids differ between the runs."""
        before, after = by_function(self.before[0].collected), by_function(self.fixed.collected)
        return {
            function: [
                str(TestId.parse(function).with_number(n + 1, len(names)))
                for n in range(len(names))
            ]
            for function, names in after.items()
            if len(others := before.get(function, [])) == len(names) and set(others) != set(names)
        }

    def tests_for_a_case(self, lacks_a_name: Callable[[str], bool]) -> list[str]:
        """Name each telling test with all its parameters, or else only the telling ones.

        That is where another parameter is no check, or where they would exceed the limit.
        """
        telling = self._telling(lacks_a_name)[: limits.CHECKS]
        spoilers = set(self.mended()).difference(telling)
        chosen, collected = by_function(telling), by_function(self.fixed.collected)
        room, tests = limits.CHECKS - len(telling), []
        for function in [*chosen, *self._preparing(chosen)]:
            names, every = chosen.get(function, []), collected[function]
            is_whole = all(self._is_harmless(name) and name not in spoilers for name in every)
            if is_whole and len(every) - len(names) <= room:
                room -= len(every) - len(names)
                tests += every if TestId.parse(every[0]).is_numbered else [function]
            else:
                tests += names
        order = {function: place for place, function in enumerate(collected)}
        return sorted(tests, key=lambda test: order[TestId.parse(test).function])

    def _telling(self, lacks_a_name: Callable[[str], bool]) -> list[str]:
        """Leave out a test that hangs or only lacks a name, where a better one shows as much."""
        hung = {name for log in self.before for name in log.hung}
        telling = set()
        for log in self.before:
            failing = [name for name in self.mended() if failed(log.endings[name])]
            failing = [name for name in failing if not lacks_a_name(name)] or failing
            telling.update([name for name in failing if name not in hung] or failing[:1])
        return [name for name in self.mended() if name in telling]

    def _preparing(self, chosen: Collection[str]) -> Iterator[str]:
        """Yield the other functions that ran before these in their files, the nearest first."""
        files = set()
        for function in reversed(by_function(self.fixed.collected) if self.subjects else {}):
            if function in chosen:
                files.add(TestId.parse(function).file)
            elif TestId.parse(function).file in files:
                yield function

    def _is_subject(self, name: str) -> bool:
        return not self.subjects or any(map(TestId.parse(name).is_within, self.subjects))

    def _is_harmless(self, name: str) -> bool:
        ending = self.fixed.endings.get(name)
        return self.is_check(name) or bool(ending and ending.skipped and not ending.error)


def passed(ending: Note | None) -> bool:
    return ending is not None and not (ending.error or ending.stopped or ending.skipped)


def failed(ending: Note | None) -> bool:
    """Tell whether a test failed in its own body."""
    return ending is not None and ending.phase == "call" and bool(ending.error or ending.stopped)


def ending_of(log: TestLog, name: str) -> Note:
    """Find how a test ended, or else what kept it from being collected."""
    if name in log.endings:
        return log.endings[name]
    for note in log.uncollected:
        if note.covers(name):
            return Note(error=note.error, phase="collect")
    cause = log.fault.removeprefix("could not start pytest: ") if log.fault else "is not collected"
    return Note(error=cause, phase="collect")


def in_words(log: TestLog, name: str) -> str:
    if log.runs and (obstacle := log.runs[0].obstacle):
        return obstacle
    ending = ending_of(log, name)
    what = ending.exception or ending.stopped or ending.skipped or ""
    return clip(f"{clip(name, 150)}: {what}" if name else what, 400)


def by_function(names: Sequence[str]) -> dict[str, list[str]]:
    functions: dict[str, list[str]] = {}
    for name in names:
        functions.setdefault(TestId.parse(name).function, []).append(name)
    return functions
