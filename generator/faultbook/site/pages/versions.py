"""What a case's page shows of its code and of where that ran, whichever way it is checked."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from faultbook.checking.examining import CheckedRecord
from faultbook.evidence.timeline import Timeline
from faultbook.harnesses.program.harness import ProgramHarness
from faultbook.records.decoding import original_bytes
from faultbook.records.hashes import record_hash
from faultbook.records.loading import Loaded
from faultbook.records.model import Case
from faultbook.records.patch_text import in_plain_form
from faultbook.records.secrets import Secrets
from faultbook.repositories.history import History
from faultbook.repositories.hunks import Hunk
from faultbook.site import urls
from faultbook.site.pages.origins import origin_patch
from faultbook.site.pages.patches import commit_url, file_url, patch_of
from faultbook.site.pages.table import Row
from faultbook.site.pages.tests import test_sources

_MAX_ISSUES = 10


def versions_context(checked: CheckedRecord, rows: Sequence[Row]) -> dict[str, Any]:
    """Gather the patches, the sources of these rows' tests, and the environment."""
    runnable, installed = checked.runnable, checked.installed
    if runnable is None:
        return {"patches": {}, "tests": []}
    history, secrets = runnable.history, checked.secrets
    return {
        "runs_alone": bool(runnable.harness(ProgramHarness)),
        "history": history,
        "broken_url": history and commit_url(history, history.broken),
        **(_changes_of(checked, history) if history else {"patches": {}}),
        "tests": test_sources(runnable, rows, secrets),
        "environment": runnable.environment,
        "installed": installed,
        "packages": checked.packages,
    }


class Quote(NamedTuple):
    """An entry of the project's changelog."""

    path: str
    url: str | None
    text: str
    issues: list[str]  # their addresses
    numbers: list[str]  # of the repository's own


def _changes_of(checked: CheckedRecord, history: History) -> dict[str, Any]:
    """Gather what the versions and the origin changed, and what the changelog says of the fix."""
    timeline, secrets = checked.result.evidence.timeline, checked.secrets
    needed = needed_hunks(history, timeline)
    patches = {
        role: patch_of(history, role, secrets, needed if role == "fixed" else ())
        for role in history.changes
    }
    origin = checked.origin and origin_patch(
        history, checked.origin, needed or history.hunks.counted(()), secrets
    )
    return {"patches": patches, "origin_patch": origin, "quotes": quotes_of(history, secrets)}


def needed_hunks(history: History, timeline: Timeline | None) -> list[Hunk]:
    """List the hunks of the fix that its checks need, or none if that is not known."""
    places = timeline.hunks.needed if timeline and timeline.hunks else ()
    return [history.hunks.all[place] for place in places]


def quotes_of(history: History, secrets: Secrets) -> list[Quote]:
    quotes = []
    for entry in history.announcements:
        if not (history.prefix + entry.path).startswith(secrets.casebook):
            masked = entry._replace(text=secrets.mask_source(entry.text))
            url = file_url(history, history.changes["fixed"].commit, entry.path)
            issues = [*filter(urls.is_web_url, masked.issues(history.repository.url))]
            quotes.append(
                Quote(entry.path, url, masked.plain, issues[:_MAX_ISSUES], masked.numbers)
            )
    return quotes


def download_of(checked: CheckedRecord, loaded: Loaded) -> str:
    """Give the record as JSON, with the Python and the packages that it was run with."""
    if checked.installed is None:
        return loaded.text
    resolved = {"python": checked.installed.version, "packages": checked.packages}
    raw = loaded.raw | {"resolved_environment": resolved}
    return json.dumps(raw | {"sha256": record_hash(raw)} if raw.get("sha256") else raw)


def patch_files(case: Case) -> dict[str, bytes]:
    return {
        f"{role}.patch": original_bytes(in_plain_form(patch))
        for role, patch in case.patches.items()
    }
