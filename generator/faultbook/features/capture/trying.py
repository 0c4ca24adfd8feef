"""One candidate fix, to a case that has been verified or to the reason that there is none."""

import functools
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from faultbook.base.test_ids import TestId
from faultbook.base.text import clip
from faultbook.base.trees import Tree
from faultbook.base.writing import write_folder
from faultbook.checking.accidents import AccidentError, log_without_accidents, spoilt_checks
from faultbook.checking.examining import WORKER_DIED, Assignment, Extras, examine
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.secrets.masking import secrets_for
from faultbook.checking.uncompiled import uncompiled
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.model import Result
from faultbook.evidence.runs import outcome_of_runs
from faultbook.execution.runner import Runner
from faultbook.features.capture.candidates import Candidate
from faultbook.features.capture.choosing import (
    Trial,
    ending_of,
    failed,
    in_words,
    lacks_a_name,
    passed,
)
from faultbook.features.capture.drafts import Draft, draft_case
from faultbook.features.capture.left_out import EXPLAINED, LeftOut, Reason
from faultbook.features.capture.remedies import remedy_for
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.harnesses.tests.log import Note, TestLog, observe_each
from faultbook.harnesses.tests.touched import outermost, touched_tests
from faultbook.records import limits
from faultbook.records.catalog import PATCH_MARK, patch_id
from faultbook.records.entries import Entry
from faultbook.records.model import Case, Implementation, Implementations, Role
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree
from faultbook.repositories.model import Repository, RepositoryError
from faultbook.repositories.overlay import changed_code
from faultbook.repositories.pytest_config import with_test_paths_of

_TEST = re.compile(rb"def (test_\w+)")
_MAX_TESTS_TRIED = 50_000  # with their parameters


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is the same for every candidate of one command."""

    repo: str
    extras: Extras  # what the check of a new case finds out
    case_id: str | None = None
    takes_features: bool = False
    known: Mapping[str, str] = field(default_factory=dict)  # each captured fix, and its case's id


@dataclass(frozen=True)
class Captured:
    commit: str | None
    draft: Draft
    result: Result


@dataclass(frozen=True)
class Known:
    """The casebook has this fix already."""

    case_id: str


Verdict = Captured | Known | LeftOut


def try_candidate(bench: Workbench, candidate: Candidate, *, request: Request) -> Verdict:
    if case_id := request.known.get(candidate.fixed or ""):
        return Known(case_id)
    try:
        verdict = _try(bench, bench.checkout(request.repo), candidate, request)
    except (*UNAVAILABLE, AccidentError) as error:
        verdict = LeftOut(candidate.fixed, "cannot-run", str(error))
        if isinstance(error, RepositoryError):  # which names its own way out
            return verdict
    if isinstance(verdict, LeftOut) and verdict.reason in EXPLAINED:
        checkout = bench.checkout(request.repo)
        tree = checkout.tree(candidate.fixed or candidate.broken)
        return replace(verdict, remedy=remedy_for(verdict.detail, checkout.repository, tree))
    return verdict


def lost_candidate(candidate: Candidate) -> LeftOut:
    return LeftOut(candidate.fixed, "cannot-run", WORKER_DIED.message)


def _try(bench: Workbench, checkout: Checkout, candidate: Candidate, request: Request) -> Verdict:
    before = checkout.tree(candidate.before_fix)
    fixed = checkout.tree(candidate.fixed) if candidate.fixed else checkout.uncommitted()
    repository = with_test_paths_of(fixed, checkout.repository)
    tests = _touched(checkout, repository, candidate, before, fixed)
    if not tests:
        return LeftOut(candidate.fixed, "no-tests", *_stray_tests(before, fixed, repository))
    if not changed_code(before, fixed, repository):
        return LeftOut(candidate.fixed, "no-code")
    versions = _versions(checkout, candidate, fixed)
    patch = versions["fixed"].patch
    if any(fix.startswith(PATCH_MARK) for fix in request.known):  # captured before its commit
        fix = PATCH_MARK + patch_id(patch or checkout.patch_between(before, fixed))
        if fix in request.known:
            return Known(request.known[fix])

    case_id = (
        request.case_id or f"{repository.name}-{(candidate.fixed or patch_id(patch or ''))[:8]}"
    )
    case = Case(
        id=case_id,
        title="",
        repo=repository.name,
        implementations=Implementations(**versions),
        tests=tests,
    )
    runnable = bench.runnable(case)
    runner = bench.runner_for(runnable.needs)
    trial = _run_trial(runner, runnable)
    if objection := _objection(trial, fixed, repository, request.takes_features):
        assert runnable.history
        is_vague = objection[0] in ("passed-before", "not-fixed")
        if is_vague and (unseen := uncompiled(runner, runnable.history)):
            objection = "cannot-run", unseen
        return LeftOut(candidate.fixed, *objection)

    secrets = secrets_for([], [before, fixed], bench.secrets_on_disk(repository.name))
    draft = draft_case(case_id, repository, candidate, versions, trial.tests_for_a_case(), secrets)
    result = _checked(bench, draft, request.extras)
    evidence = result.evidence
    # It was a true fix, whatever has become of the checkout since.
    if evidence.status != "verified" and not evidence.is_failed_by_current:
        problems = "; ".join(problem.message for problem in evidence.problems)
        return LeftOut(candidate.fixed, "not-verified", f"{evidence.status}: {problems}")
    return Captured(candidate.fixed, draft, result)


def _touched(
    checkout: Checkout,
    repository: Repository,
    candidate: Candidate,
    before: GitTree,
    fixed: GitTree,
) -> list[str]:
    tests = touched_tests(before, fixed, repository)
    if candidate.attempt:
        attempt = checkout.change_of(candidate.attempt, candidate.broken)
        tests += touched_tests(attempt.before, attempt.after, repository)
    return outermost(set(tests))


def _stray_tests(before: GitTree, fixed: GitTree, repository: Repository) -> tuple[str, ...]:
    """Give a detail and a remedy, if the change added a test to a file that counts as code."""
    modules = (path for path in changed_code(before, fixed, repository) if path.endswith(".py"))
    for path in modules:
        old, new = (set(_TEST.findall(t.files.get(path, b""))) for t in (before, fixed))
        if new - old:
            return f"`{path}` gained a test, but is no test file", "list it in `test_paths`"
    return ()


def _versions(
    checkout: Checkout, candidate: Candidate, fixed: GitTree
) -> dict[Role, Implementation]:
    commits: dict[Role, str | None] = {"broken": candidate.broken}
    if candidate.attempt:
        commits["attempt"] = candidate.attempt
    commits["fixed"] = candidate.fixed
    broken = checkout.tree(candidate.broken)
    return {
        role: Implementation(
            patch=checkout.patch_between(broken, checkout.tree(at) if at else fixed)
        )
        if role in candidate.patches
        else Implementation(commit=at)
        for role, at in commits.items()
    }


def _run_trial(runner: Runner, runnable: RunnableCase) -> Trial:
    """Run the tests before the fix, and after it only those that did not pass."""

    harness, versions = runnable.harness(TestHarness), runnable.subject.versions
    assert harness

    def run(role: Role, tests: Sequence[str]) -> TestLog:
        once = functools.partial(_run_however_many, runner, harness, versions[role], tests)
        try:
            return log_without_accidents(runner, once, should_fail=role != "fixed")
        except AccidentError as error:
            raise AccidentError(f"{role} {error}") from error

    before = [run(role, harness.tests) for role in versions if role != "fixed"]
    if any(log.fault or log.uncollected for log in before):
        return Trial(before, run("fixed", harness.tests))
    doubtful = (n for log in before for n in log.collected if not passed(log.endings.get(n)))
    functions = list(dict.fromkeys(TestId.parse(name).function for name in doubtful))
    return Trial(before, run("fixed", functions) if functions else TestLog())


def _run_however_many(
    runner: Runner, harness: TestHarness, tree: Tree, tests: Sequence[str]
) -> TestLog:
    """Run more tests than a case may have. One with too many parameters does not spoil the rest."""
    # First as a case would run them, so that checking the case finds the run in the cache.
    log = harness.try_tests(runner, tree, tests)
    if limits.CHECKS < len(log.collected) <= _MAX_TESTS_TRIED:
        return harness.try_tests(runner, tree, tests, most=_MAX_TESTS_TRIED)
    are_too_many_to_list = log.fault and log.runs[0].limit == "output"
    if len(log.collected) <= _MAX_TESTS_TRIED and not are_too_many_to_list:
        return log
    if len(tests) == 1:
        refusal = Note(uncollected=tests[0], error="has too many parameters to try")
        return TestLog(runs=log.runs, uncollected=[refusal])
    parts = [_run_however_many(runner, harness, tree, [test]) for test in tests]
    return TestLog(
        runs=[run for part in parts for run in part.runs],
        collected=[name for part in parts for name in part.collected],
        uncollected=[note for part in parts for note in part.uncollected],
        endings={name: ending for part in parts for name, ending in part.endings.items()},
        accidents={name: each for part in parts for name, each in part.accidents.items()},
    )


def _objection(
    trial: Trial, fixed: GitTree, repository: Repository, takes_features: bool
) -> tuple[Reason, str] | None:
    """Say why these runs show no fix, if they show none."""

    def is_new(log: TestLog, name: str) -> bool:
        source = fixed.files.get(TestId.parse(name).file, b"").decode(errors="replace")
        return lacks_a_name(ending_of(log, name), source, repository.is_test_file)

    broken, after = trial.before[0], trial.fixed
    if mended := [name for name in trial.mended() if not passed(broken.endings[name])]:
        is_feature = not takes_features and all(is_new(broken, name) for name in mended)
        return ("feature", in_words(broken, mended[0])) if is_feature else None
    for role, log in zip(("broken", "attempt"), trial.before, strict=False):
        for name in after.collected:
            ending = ending_of(log, name)
            if passed(after.endings.get(name)) and not passed(ending) and not failed(ending):
                is_feature = not takes_features and is_new(log, name)
                return "feature" if is_feature else "cannot-run", f"{role}: {in_words(log, name)}"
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


def _checked(bench: Workbench, draft: Draft, extras: Extras) -> Result:
    """Check the very files that are to be written, and report them at their future path."""
    with tempfile.TemporaryDirectory(prefix="faultbook-capture-") as scratch:
        write_folder(folder := Path(scratch, draft.id), draft.files)
        result = examine(bench, Assignment(Entry(str(folder))), extras).result
    return msgspec.structs.replace(result, path=(bench.options.records / draft.id).as_posix())
