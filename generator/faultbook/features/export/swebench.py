"""Write a case from a repository as a SWE-bench instance."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from faultbook.base.errors import UngradableError
from faultbook.base.test_ids import TestId
from faultbook.base.text import clip, count, one_line
from faultbook.checking.examining import Assignment, CheckedRecord, Extras, examine
from faultbook.checking.solutions.rubrics import Rubric, rubric_of
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Evidence, Result
from faultbook.evidence.observations import NEIGHBOURS, Observation
from faultbook.harnesses.tests.log import passes_plainly
from faultbook.harnesses.tests.neighbours import NeighboursHarness
from faultbook.records.loading import Loaded, load
from faultbook.records.model import Case
from faultbook.records.patch_text import Part, joined, parts_of, quoted, with_names
from faultbook.records.problems import Problem
from faultbook.records.secrets import Secrets
from faultbook.records.withholding import publishable
from faultbook.repositories.announcements import title_among
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree, changed_paths, tree_of, with_files
from faultbook.repositories.history import History
from faultbook.repositories.model import Repository
from faultbook.repositories.overlay import with_secrets_of

_FAILURES_TOLD = 3
# The harness splits pytest's lines at spaces. Only one of its parsers joins the words again.
_IN_ANY_LOG = re.compile(r"\S+")
_IN_A_LOG = re.compile(r"\S+::\S+( \S+)*")
_OUR_FOLDER = re.compile("<scratch>|<site-packages>")
_JUDGING_FILE = b"\n# The tests of this file judge the patch.\n"


def is_candidate(_: Workbench, assignment: Assignment) -> bool:
    """Tell whether a case is from a repository, or cannot be read and so might be."""
    loaded = load(assignment.entry)
    if not isinstance(loaded, Loaded):
        return True
    return isinstance(case := loaded.record, Case) and bool(case.repo) and not case.withdrawn


def export_instance(bench: Workbench, assignment: Assignment) -> tuple[Result, str | None]:
    """Check a case, and give it as one line of JSON if it is sound and a test shows its bug."""
    examined = examine(bench, assignment, Extras())
    result, case = examined.result, examined.loaded and examined.loaded.record
    if result.evidence.status != "verified" or not isinstance(case, Case) or not case.repo:
        return result, None
    if case.visibility != "public" or not _failures(result.evidence):
        return result, None
    try:
        instance = _instance(bench, examined, rubric_of(bench, case))
    except UngradableError as error:
        return replace(result, evidence=Evidence("error", [Problem(str(error))])), None
    return result, json.dumps(instance, separators=(",", ":"))


def _instance(bench: Workbench, examined: CheckedRecord, rubric: Rubric) -> dict[str, Any]:
    history, neighbours = examined.history, rubric.runnable.harness(NeighboursHarness)
    assert history and examined.loaded
    case = publishable(examined.loaded, examined.secrets).record
    assert isinstance(case, Case)
    own = [s for s in rubric.known["broken"].observations if s.test and s.check != NEIGHBOURS]
    failing = [seen.check for seen in own if seen.is_evidence and not seen.passed]
    passing = [seen.check for seen in own if passes_plainly(seen)]
    if neighbours:
        passing += [name for batch in neighbours.batches for name in batch]
    passing = [
        n for n in passing if _IN_ANY_LOG.fullmatch(n) and examined.secrets.mask_name(n) == n
    ]
    passing, failing = (_portable(names, history) for names in (passing, failing))
    failing = [*filter(_IN_ANY_LOG.fullmatch, failing)] or [*filter(_IN_A_LOG.fullmatch, failing)]
    if not failing:
        raise UngradableError("SWE-bench's harness could not find its tests by their ids")

    checkout = bench.checkout(history.repository.name)
    base = checkout.without_generated(history.original)
    broken, fixed = history.trees["broken"], history.trees["fixed"]
    test_files = {TestId.parse(name).file for name in (*failing, *passing)}
    if config := history.changed_config(test_files):
        broken = with_files(broken, {config: fixed.files[config]})  # the harness has no other way
    dated = checkout.git.run("rev-list", "--max-count=1", "--format=%cI", history.last_commit.id)
    instance = {
        "repo": _owner_and_name(history.repository),
        "instance_id": case.id,
        "base_commit": history.broken.id,
        "patch": checkout.patch_between(broken, fixed),
        "test_patch": _test_patch(checkout, base, broken, test_files),
        "problem_statement": _problem_statement(case, history, examined.result.evidence),
        "hints_text": "",
        "created_at": dated.decode().split()[-1],
        "version": "",
        "FAIL_TO_PASS": json.dumps([history.prefix + name for name in failing]),
        "PASS_TO_PASS": json.dumps([history.prefix + name for name in passing]),
        "environment_setup_commit": history.broken.id,
    }
    _refuse_secrets(bench, rubric, with_secrets_of(base, fixed), instance, examined.secrets)
    return instance


def _portable(names: list[str], history: History) -> list[str]:
    """Leave out the ids that only we know, and the tests that lie in the code to be patched."""
    ids = (test for test in map(TestId.parse, names) if test.file not in history.inline)
    return [str(test) for test in ids if not (test.is_numbered or _OUR_FOLDER.search(str(test)))]


def _refuse_secrets(
    bench: Workbench, rubric: Rubric, exported: GitTree, instance: dict[str, str], secrets: Secrets
) -> None:
    """Refuse an instance that would hold a secret, or that cannot do without a secret file."""
    for field in ("patch", "test_patch"):
        for part in parts_of(instance[field])[1]:
            if secrets.hides(part) or secrets.mask_file(part.paths[1], part.body) != part.body:
                raise UngradableError(f"its `{field}` would hold a credential")
            if part.paths[1].startswith(secrets.casebook):
                raise UngradableError(f"its `{field}` would hold records, which may be private")
    if any(secrets.mask_name(name) != name for name in json.loads(instance["FAIL_TO_PASS"])):
        raise UngradableError("the name of a test that shows its bug holds a secret")
    if not rubric.run(bench, exported).passed:
        raise UngradableError("its tests need a change to a secret file, which is not exported")


def _test_patch(checkout: Checkout, base: GitTree, tested: GitTree, test_files: set[str]) -> str:
    """Write the patch that brings the tests, and all else that a clone lacks to run them.

    The harness gives pytest each file that it finds by `diff --git a/.* b/(.*)`. So that must be
    every file with a test that counts, even if the fix left it alone, and no other.
    """
    unchanged = test_files.intersection(tested.files).difference(changed_paths(base, tested))
    tested = with_files(tested, {path: tested.files[path] + _JUDGING_FILE for path in unchanged})
    # Apart, since git would take a file that is removed and one that is added for a move.
    kept = tree_of(
        {path: entry for path, entry in base.entries.items() if path in tested.entries}, base.basis
    )
    patch = checkout.patch_between(base, kept) + checkout.patch_between(kept, tested)
    to_run = {checkout.prefix + path for path in test_files}
    return joined("", [_named(part, part.paths[1] in to_run) for part in parts_of(patch)[1]])


def _named(part: Part, is_to_be_run: bool) -> Part:
    """Leave a new name bare, or put it in quotes, which git reads and that pattern does not.

    The harness resets each file whose old name has none, by a command that a space would break.
    """
    old, new = f"a/{part.paths[1]}", f"b/{part.paths[1]}"
    old = old if is_to_be_run or re.fullmatch(r"[\w./+-]+", old) else quoted(old)
    new = new if is_to_be_run else quoted(new)
    return Part(with_names(part.header, old, new), part.body)


def _problem_statement(case: Case, history: History, evidence: Evidence) -> str:
    """Give the author's story, or else the failure. All the rest gives the fix away."""
    story = list(filter(None, (case.abstract, case.contract))) or _in_words(_failures(evidence))
    return "\n\n".join([case.title, *story] if _has_own_title(case, history) else story)


def _has_own_title(case: Case, history: History) -> bool:
    """Tell whether the title cannot be the one that `capture` took from a commit or a changelog."""
    commit = history.changes["fixed"].commit
    if commit is None or len(commit.parents) > 1:  # then it came from a commit that is not known
        return False
    sources = [" ".join(commit.message.split()), title_among(history.announcements) or ""]
    return not any(case.title.removesuffix("…") in one_line(text) for text in sources)


def _failures(evidence: Evidence) -> list[Observation]:
    return [s for s in evidence.outcomes["broken"].observations if s.test and not s.passed]


def _in_words(failures: list[Observation]) -> list[str]:
    shown = [(s.check, s.stderr or s.actual["value"]) for s in failures[:_FAILURES_TOLD]]
    told = [f"`{clip(name, 300)}` fails:\n\n```\n{how.strip()}\n```" for name, how in shown]
    more = len(failures) - len(told)
    return [*told, f"{count(more, 'more test fails', 'more tests fail')}."] if more else told


def _owner_and_name(repository: Repository) -> str:
    return urlsplit(repository.url or "").path.strip("/") or repository.name
