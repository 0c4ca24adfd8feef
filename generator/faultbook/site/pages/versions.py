"""What a case's page shows of its code and of where that ran, whichever way it is checked."""

import json
from collections.abc import Sequence
from typing import Any

from faultbook.checking.examining import CheckedRecord
from faultbook.harnesses.program.harness import ProgramHarness
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.records.decoding import original_bytes
from faultbook.records.hashes import record_hash
from faultbook.records.loading import Loaded
from faultbook.records.model import Case
from faultbook.records.patch_text import in_plain_form
from faultbook.site.pages.commands import reproducing_commands
from faultbook.site.pages.patches import commit_url, patch_of
from faultbook.site.pages.table import Row
from faultbook.site.pages.tests import test_sources


def versions_context(checked: CheckedRecord, rows: Sequence[Row], case_url: str) -> dict[str, Any]:
    """Gather the patches, the sources of these rows' tests, and the environment."""
    runnable, installed = checked.runnable, checked.installed
    if runnable is None:
        return {"patches": {}, "tests": []}
    history, secrets, packages = runnable.history, checked.secrets, _packages_of(checked)
    commands, around = None, checked.surroundings
    if history and installed and around and (tests := runnable.harness(TestHarness)):
        evidence, arguments = checked.result.evidence, tests.arguments
        commands = reproducing_commands(
            history, evidence, arguments, packages, installed.version, case_url, around
        )
    return {
        "runs_alone": bool(runnable.harness(ProgramHarness)),
        "history": history,
        "broken_url": history and commit_url(history, history.broken),
        "patches": {role: patch_of(history, role, secrets) for role in history.changes}
        if history
        else {},
        "tests": test_sources(runnable, rows, secrets),
        "environment": runnable.environment,
        "installed": installed,
        "packages": packages,
        "commands": commands and secrets.mask_source(commands),
    }


def download_of(checked: CheckedRecord, loaded: Loaded) -> str:
    """Give the record as JSON, with the Python and the packages that it was run with."""
    if checked.installed is None:
        return loaded.text
    resolved = {"python": checked.installed.version, "packages": _packages_of(checked)}
    raw = loaded.raw | {"resolved_environment": resolved}
    return json.dumps(raw | {"sha256": record_hash(raw)} if raw.get("sha256") else raw)


def _packages_of(checked: CheckedRecord) -> list[str]:
    imports = {name for run in checked.result.evidence.runs.values() for name in run.imports}
    return checked.installed.packages_for(imports) if checked.installed else []


def patch_files(case: Case) -> dict[str, bytes]:
    return {
        f"{role}.patch": original_bytes(in_plain_form(patch))
        for role, patch in case.patches.items()
    }
