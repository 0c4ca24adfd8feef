"""Telling new or changed behaviour from a fix, where the project has not said which it is."""

import re
from collections.abc import Sequence

from faultbook.base.test_ids import TestId
from faultbook.checking.accidents import log_without_accidents
from faultbook.features.capture.choosing import by_function, failed, in_words
from faultbook.features.capture.intent import Intent
from faultbook.features.capture.trials import Trials
from faultbook.harnesses.tests.log import Note, TestLog
from faultbook.harnesses.tests.namesakes import source_of
from faultbook.repositories.model import Repository

_ANNOUNCES = re.compile(
    rb"\.\. (versionadded|deprecated)::|(Deprecation|Future)Warning|@deprecated"
)
_EXPECTS_DEPRECATION = re.compile(r"Failed: DID NOT WARN.*Deprecat|AssertionError: \w*Deprecat")
_LAST_FRAME = re.compile(r'(?s).*File "([^"]*)", line \d+, in [^\n]*\n *(\w*)')


def novelty(trials: Trials, broken: TestLog, mended: Sequence[str], intent: Intent) -> str | None:
    """Say what shows that these tests went from failing to passing by no fix, if anything does."""
    endings = {name: broken.endings[name] for name in mended}
    if all(_EXPECTS_DEPRECATION.match(ending.exception) for ending in endings.values()):
        return in_words(broken, mended[0])
    if intent.is_fix:
        return None
    for name, ending in endings.items():
        if ending.error == "NotImplementedError" or trials.lacks_a_name(broken, name):
            return in_words(broken, name)
    if any(_is_crash(ending, trials.history.repository) for ending in endings.values()):
        return None
    return intent.permits or _announcement(trials) or _changed_expectation(trials, mended)


def _is_crash(ending: Note, repository: Repository) -> bool:
    """Tell whether the code hung or tripped, rather than refused or gave another answer."""
    if ending.stopped or not (frame := _LAST_FRAME.match(ending.traceback)):
        return bool(ending.stopped)
    return not (repository.is_test_file(frame[1]) or frame[2] == "raise")


def _announcement(trials: Trials) -> str | None:
    fix = trials.history.changes["fixed"]
    for path in (path for path in trials.history.repaired_files() if path.endswith(".py")):
        before, after = (
            len(_ANNOUNCES.findall(t.files.get(path, b""))) for t in (fix.before, fix.after)
        )
        if after > before:
            return f"{path} marks something as new or as deprecated"
    return None


def _changed_expectation(trials: Trials, mended: Sequence[str]) -> str | None:
    """Find an old test that asked for the old behaviour, if no new test shows a bug."""
    history = trials.history
    functions = list(by_function(mended))
    if not all(source_of(TestId.parse(f), history.original) for f in functions):
        return None
    runner, tree = trials.runner, history.with_tests_of(history.original, "fixed")
    log = log_without_accidents(runner, lambda: trials.harness.try_tests(runner, tree, functions))
    name = next((name for name, ending in log.endings.items() if failed(ending)), None)
    return name and f"it changes what an older test asked for: {in_words(log, name)}"
