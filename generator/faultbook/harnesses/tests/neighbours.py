"""The tests that a patch must not break: finding their files, and running them as one check."""

import dataclasses
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from faultbook.base import values
from faultbook.base.test_ids import TestId
from faultbook.base.trees import Tree
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import NEIGHBOURS, STOPPED, Observation
from faultbook.evidence.runs import outcome_of_runs
from faultbook.execution.runner import Runner
from faultbook.harnesses.harness import Harness
from faultbook.harnesses.tests.definitions import definitions_in
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.log import TestLog, observe_each
from faultbook.repositories.history import History
from faultbook.repositories.modules import defines_tests, package_of
from faultbook.repositories.overlay import changed_tests

Batch = tuple[str, ...]  # the node ids of one session

_TRIES = 3  # a project's flaky test is not the patch's fault

_WORD = re.compile(rb"\w+")


@dataclass(frozen=True, kw_only=True)
class NeighboursHarness(Harness):
    """Makes one check of all the tests that a patch must not break."""

    tests: TestHarness
    batches: tuple[Batch, ...]

    needs_pytest = True

    def run(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None) -> Outcome:
        logs, seen = [], []
        for batch in self.batches:
            log, observations = self._run_batch(runner, tree, batch)
            logs.append(log)
            seen += observations
            if not all(each.passed for each in observations):
                break
        outcome = outcome_of_runs([run for log in logs for run in log.runs], [_as_one(seen)], None)
        return replace(outcome, stdout="", stderr="")

    def _run_batch(
        self, runner: Runner, tree: Tree, batch: Batch
    ) -> tuple[TestLog, list[Observation]]:
        for attempt in range(_TRIES):
            with runner.retaking(f"try {attempt}"):
                log = self.tests.try_to_first_failure(runner, tree, batch)
            # Those that ended come first, as the others may only not have been reached.
            observations = observe_each(log, sorted(batch, key=lambda n: n not in log.endings))
            if all(each.passed for each in observations):
                break
        return log, observations


def _as_one(observations: list[Observation]) -> Observation:
    """Let the first failure stand for all. If there is none, keep the refusals that they met."""
    if (failure := next((seen for seen in observations if not seen.passed), None)) is None:
        accidents = sorted((a for s in observations for a in s.accidents), key=lambda a: a.times)
        return dataclasses.replace(observations[0], check=NEIGHBOURS, accidents=tuple(accidents))
    what = failure.actual["value"]
    actual = values.tagged(
        STOPPED, f"breaks `{failure.check}`: {what}" if failure.is_evidence else what
    )
    return dataclasses.replace(failure, check=NEIGHBOURS, actual=actual, is_evidence=True)


class _Names(NamedTuple):
    """The names by which tests reach some code. They must name its package too, if it has one."""

    package: bytes | None
    names: set[bytes]

    def are_among(self, words: set[bytes]) -> bool:
        return (self.package is None or self.package in words) and not self.names.isdisjoint(words)


def neighbouring_files(history: History, tests: Iterable[str]) -> list[str]:
    """List the files of the case's own `tests`, the fix's, and those for the code that it touched.

    Those are named after a touched module, or name it, what it defines, or a function or fixture
    that uses those. A file found in error costs only a run.
    """
    fix, tree, repository = history.changes["fixed"], history.trees["fixed"], history.repository
    named = {TestId.parse(test).file for test in tests}
    named.update(changed_tests(fix.before, fix.after, repository))
    sources = {path: tree.files[path] for path in tree.files if path.endswith(".py")}
    words = {path: set(_WORD.findall(source)) for path, source in sources.items()}
    test_files = {
        path
        for path in sources
        if (path in named or repository.is_test_file(path) or _stem(path) == "tests")
        and _stem(path) != "conftest"
        and defines_tests(tree.entries[path])
    }
    touched = history.repaired_files()
    code = [_names_of(path, history) for path in touched if path.endswith(".py")]
    # Tests also reach it through a fixture, or through another module.
    users = [p for p in sources.keys() - test_files if any(c.are_among(words[p]) for c in code)]
    code += [_users_in(path, history, code) for path in users]
    return sorted(
        path
        for path in test_files
        if path in named
        or any(_is_named_after(path, module) for module in touched)
        or any(each.are_among(words[path]) for each in code)
    )


def _names_of(path: str, history: History) -> _Names:
    """Give a module's name and all that it defines, which its package may offer as its own."""
    fix = history.changes["fixed"]
    sources = (tree.files.get(path, b"") for tree in (fix.before, fix.after))
    defined = (each for source in sources for each in definitions_in(source) if not each.scope)
    names = {_stem(path), *(each.name for each in defined if each.kind in ("function", "class"))}
    return _Names(_encoded(package_of(path, fix.after)), set(map(_encoded, names)))


def _users_in(path: str, history: History, code: list[_Names]) -> _Names:
    """Name the definitions of a module that use this code."""
    tree, wanted = history.trees["fixed"], set[bytes]().union(*(each.names for each in code))
    defined = (d for d in definitions_in(tree.files[path]) if d.kind in ("function", "class"))
    names = {_encoded(d.place[0]) for d in defined if wanted & set(map(_encoded, d.words))}
    return _Names(None if _stem(path) == "conftest" else _encoded(package_of(path, tree)), names)


def _is_named_after(test_file: str, module: str) -> bool:
    stem = _stem(module).strip("_")
    return bool(stem and re.search(rf"(^|[/_]){re.escape(stem)}[/_.]", test_file))


def _stem(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]


def _encoded(name: str) -> bytes:
    return name.encode(errors="replace")
