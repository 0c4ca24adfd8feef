"""Running pytest: as many sessions as it takes to try each test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from faultbook.base.test_ids import TestId
from faultbook.base.trees import Tree
from faultbook.evidence.model import Outcome
from faultbook.execution.guest import layout
from faultbook.execution.jobs import Job
from faultbook.execution.runner import Runner
from faultbook.harnesses.harness import Harness
from faultbook.harnesses.tests.log import TestLog, outcome_of_each, tests_outcome
from faultbook.records import limits
from faultbook.repositories.pytest_config import config_for

# These rot: they ask for plugins that are not there, or refuse a newer pytest's warnings.
_CLEARED = ("addopts", "filterwarnings", "required_plugins")
_IMPORT_MODE = re.compile(rb"(?m)^[^#\n]*--import-mode[\s=\"',]+(importlib|append)")
_NOTES_FOR_A_TEST = 3
# Each session would import these, which took over half the time of a short one.
_LOADED_WITH_PLUGINS = ("coverage", "email.parser", "pdb", "xml.etree.ElementTree")


@dataclass(frozen=True, kw_only=True)
class TestHarness(Harness):
    tests: tuple[str, ...] = ()
    arguments: tuple[str, ...]  # all that a reader needs, to see the same with plain pytest
    fixed: Tree  # whose configuration every tree is run under
    as_the_project: bool = False  # whether it loads its plugins, as an installed project's does

    needs_pytest = True

    def run(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome | None) -> Outcome:
        if fixed and fixed.fault:
            fixed = None  # nothing says what the checks are, but the page may as well show these
        wanted = [seen.check for seen in fixed.observations] if fixed else self.tests
        return tests_outcome(self.try_tests(runner, tree, wanted, hash_seed), wanted, fixed)

    def run_each(self, runner: Runner, tree: Tree, hash_seed: int, fixed: Outcome) -> Outcome:
        wanted = [seen.check for seen in fixed.observations]
        return outcome_of_each(self.try_tests(runner, tree, wanted, hash_seed), fixed)

    def try_tests(
        self,
        runner: Runner,
        tree: Tree,
        wanted: Sequence[str],
        hash_seed: int = 0,
        most: int = limits.CHECKS,
    ) -> TestLog:
        """Run these tests in one session, and in another after each that hangs or crashes."""
        log = TestLog()
        log.add(runner.run(self._job(tree, wanted, most), hash_seed))
        while log.untried and len(log.collected) <= most:
            log.add(runner.run(self._job(tree, log.untried, most), hash_seed))
        return log

    def try_to_first_failure(
        self, runner: Runner, tree: Tree, wanted: Sequence[str], attempt: int = 0
    ) -> TestLog:
        """Run these tests until one fails. Each `attempt` is a run of its own in the cache."""
        job, log = self._job(tree, wanted, limits.CHECKS, "--exitfirst"), TestLog()
        log.add(runner.run(structs.replace(job, request=job.request | {"attempt": attempt})))
        return log

    def run_to_first_failure(self, runner: Runner, tree: Tree, fixed: Outcome) -> Outcome:
        wanted = [seen.check for seen in fixed.observations]
        log = self.try_to_first_failure(runner, tree, wanted)
        tried = [seen for seen in fixed.observations if seen.check in log.endings]
        return tests_outcome(
            log, wanted, structs.replace(fixed, observations=tried or fixed.observations)
        )

    def _job(self, tree: Tree, wanted: Sequence[str], most: int, *flags: str) -> Job:
        path = config_for(self.fixed, (TestId.parse(test).file for test in self.tests or wanted))
        request = {
            "tests": list(wanted),
            "most": most,
            "arguments": [*self.arguments, *flags],
            "imports": self.imports_of(tree),
            "config": path and [path, self.fixed.files[path].decode(errors="surrogateescape")],
            "as_the_project": self.as_the_project,
        }
        return Job(
            driver="tests",
            tree=tree,
            request=request,
            timeout=self.timeout,
            folder=layout.TREE,
            laps=_NOTES_FOR_A_TEST * most + 100,
            preload=("pytest", *_LOADED_WITH_PLUGINS * self.as_the_project),
            cuts_output=self.as_the_project,  # whose verbosity is its own, since tests can see it
        )


def arguments_for(fixed: Tree, config: str | None) -> tuple[str, ...]:
    """Give the flags that set aside what rots, for a project that is not installed."""
    found = _IMPORT_MODE.search(fixed.files[config]) if config else None
    # Of `addopts`, only this one decides whether the tests can be collected.
    mode = [f"--import-mode={found[1].decode()}"] if found else []
    return (*(word for name in _CLEARED for word in ("-o", f"{name}=")), *mode)
