"""Describe an edition of a case, and compare it with another."""

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from faultbook.base.syntax import spans_in
from faultbook.base.text import clip, count, source_lines
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.workbench import UNAVAILABLE, Workbench
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import Observation
from faultbook.execution.runner import Runner
from faultbook.features.review.changes import Change
from faultbook.harnesses.calls.harness import CallHarness
from faultbook.records.entries import Entry
from faultbook.records.hashes import digest_of
from faultbook.records.loading import Loaded, load
from faultbook.records.model import Case

_NAMES_SHOWN = 10


class CheckDigest(NamedTuple):
    name: str
    digest: str  # of what it asks and what it expects


class Edition(NamedTuple):
    """What a reviewer should hear of a case, if it changes."""

    withdrawn: str | None = None
    superseded: str | None = None
    written: Sequence[CheckDigest] = ()  # the checks and the tests that the record lists
    observed: Sequence[CheckDigest] | None = None  # those that its fixed version makes, if it runs


def changes_of_case(name: str, old: Edition, new: Edition) -> Iterator[Change]:
    if new.withdrawn and not old.withdrawn:
        yield Change("withdrawn", name, clip(new.withdrawn.strip(), 200))
    if new.superseded and not old.superseded:
        yield Change("superseded", name, clip(new.superseded.strip(), 200))
    before, after = old.written, new.written
    if old.observed is not None and new.observed is not None:
        before, after = old.observed, new.observed
    # By content first: checks without names are numbered, and a removal renumbers the rest.
    names_of_new = Counter(check.name for check in _unmatched(after, before))
    changed: list[str] = []
    removed: list[str] = []
    for check in _unmatched(before, after):
        names_of_new[check.name] -= 1
        (changed if names_of_new[check.name] >= 0 else removed).append(check.name)
    if removed:
        yield Change("checks_removed", name, _some_of(removed, len(before)))
    if changed:
        yield Change("checks_changed", name, _some_of(changed, len(before)))


def _unmatched(ours: Sequence[CheckDigest], theirs: Sequence[CheckDigest]) -> Iterator[CheckDigest]:
    spare, same = Counter(check.digest for check in theirs), set(theirs)
    for check in sorted(ours, key=lambda check: check not in same):
        spare[check.digest] -= 1
        if spare[check.digest] < 0:
            yield check


def _some_of(names: Sequence[str], total: int) -> str:
    shown = ", ".join(clip(name, 100) for name in names[:_NAMES_SHOWN])
    more = f", and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
    return f"{len(names):,} of {count(total, 'check')} ({shown}{more})"


def edition_of(bench: Workbench, entry: Entry) -> Edition:
    """Read a case, and run it: a program's checks, and pytest's, show only then."""
    loaded = load(entry)
    if not isinstance(loaded, Loaded) or not isinstance(case := loaded.record, Case):
        return Edition()
    calls, observed = _calls(case), None
    with contextlib.suppress(*UNAVAILABLE):  # `check` itself reports those
        runnable = bench.runnable(case)
        if not case.withdrawn:
            runner = bench.runner_for(runnable.needs)
            if not (outcomes := runnable.run_versions(runner))["fixed"].fault:
                observed = [*calls, *_observed(runner, runnable, outcomes, len(calls))]
    written = [*calls, *(CheckDigest(test, test) for test in case.tests or ())]
    return Edition(case.withdrawn, case.superseded, written, observed)


def _calls(case: Case) -> list[CheckDigest]:
    harness = CallHarness.of(case, case.calls)
    unnamed = (msgspec.structs.replace(check, name=None) for check in harness.checks)
    return [
        CheckDigest(check.name or "", digest_of(repr((content, case.entry, case.setup))))
        for check, content in zip(harness.checks, unnamed, strict=True)
    ]


def _observed(
    runner: Runner, runnable: RunnableCase, outcomes: dict[str, Outcome], first: int
) -> Iterator[CheckDigest]:
    questions = dict(enumerate(runnable.questions(runner, outcomes)))
    files = runnable.subject.versions["fixed"].files
    for index, seen in enumerate(outcomes["fixed"].observations[first:], first):
        asked = questions.get(index) or (seen.check, _source_of_test(files, seen))
        yield CheckDigest(seen.check, digest_of(repr((asked, seen.expected))))


def _source_of_test(files: Mapping[str, bytes], seen: Observation) -> str:
    if not seen.test or seen.test.path not in files:
        return ""
    definitions = _definitions(files[seen.test.path])
    return next((source for lines, source in definitions if seen.test.line in lines), "")


@functools.lru_cache(maxsize=4)
def _definitions(content: bytes) -> list[tuple[range, str]]:
    text = content.decode(errors="replace")
    lines = source_lines(text)
    return [(s, "\n".join(lines[s.start - 1 : s.stop - 1])) for _, s in spans_in(text)]
