"""Choosing a captured case's tests, from what they did on each version."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.harnesses.tests.log import Note, TestLog
from faultbook.records import limits

_MISSING_NAME = re.compile(
    r"(?:ImportError|ModuleNotFoundError|NameError): .*"
    r"|AttributeError: (?!'(?:NoneType|str|bytes|int|float|bool|list|tuple|dict|set)' object).*"
    r"|TypeError: .*(?:unexpected|invalid|takes no) keyword argument.*",
    re.DOTALL,
)
_FRAME = re.compile(r'(?m)^ *File "(.*)", line \d+, in (.*)')
_QUOTED_NAME = re.compile(r"'(\w+)'")


@dataclass(frozen=True)
class Trial:
    """The same tests on the versions before the fix, and on the fixed one."""

    before: Sequence[TestLog]  # broken, and the attempt if there is one
    fixed: TestLog

    def is_check(self, name: str) -> bool:
        """Tell whether a test passes when fixed, and gives evidence on the other versions."""
        endings = [log.endings.get(name) for log in self.before]
        return passed(self.fixed.endings.get(name)) and all(passed(e) or failed(e) for e in endings)

    def mended(self) -> list[str]:
        """List the tests that go from failing to passing: first those that fail on broken."""
        failing = (n for log in self.before for n in log.collected if failed(log.endings.get(n)))
        return list(filter(self.is_check, dict.fromkeys(failing)))

    def tests_for_a_case(self) -> list[str]:
        """Name each mended test with all its parameters, or else only the mended ones.

        That is where another parameter is no check, or where they would exceed the limit.
        """
        mended = _by_function(self.mended()[: limits.CHECKS])
        collected = _by_function(self.fixed.collected)
        room = limits.CHECKS - sum(map(len, mended.values()))
        chosen = []
        for function, names in mended.items():
            others = len(collected[function]) - len(names)
            if others <= room and all(map(self._is_harmless, collected[function])):
                room -= others
                chosen.append(function)
            else:
                chosen += names
        return chosen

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


def lacks_a_name(ending: Note, test_source: str, is_test_file: Callable[[str], bool]) -> bool:
    """Tell whether a test failed only because what it names was not yet written.

    The same exceptions are bugs where the code under test trips over a name of its own.
    """
    if not _MISSING_NAME.fullmatch(exception := ending.exception):
        return False
    *_, (file, function) = [("", ""), *_FRAME.findall(ending.traceback)]
    is_in_code = file and not file.startswith(("/", "<")) and not is_test_file(file)
    if not is_in_code or function in ("__getattr__", "<module>"):
        return True
    # A keyword can be handed on through `**kwargs` before anything refuses it.
    keywords = _QUOTED_NAME.findall(exception) if ending.error == "TypeError" else []
    return any(re.search(rf"\b{keyword} *=", test_source) for keyword in keywords[:1])


def _by_function(names: Sequence[str]) -> dict[str, list[str]]:
    functions: dict[str, list[str]] = {}
    for name in names:
        functions.setdefault(TestId.parse(name).function, []).append(name)
    return functions
