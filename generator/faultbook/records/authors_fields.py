"""Tell our fields of a JSON case from its author's own of the same name.

JSON records keep unknown fields, so an archive may have had a `repo` or `tests` before we did.
"""

from typing import Any

from faultbook.base.test_ids import TestId
from faultbook.records.names import COMMIT_ID, id_fault


def without_authors_fields(raw: dict[str, Any]) -> dict[str, Any]:
    """Leave out each field that can mean nothing to us in this record."""
    if not has_own_sources(raw):  # it is from a repository, or wrong
        minimal_fix = raw.get("minimal_fix")
        is_ours = {
            "origin": COMMIT_ID.fullmatch(str(raw.get("origin"))),
            "minimal_fix": isinstance(minimal_fix, dict) and "patch" in minimal_fix,
        }
        return {key: value for key, value in raw.items() if is_ours.get(key, True)}
    versions = raw["implementations"]
    has_tests = _names_own_files(raw.get("tests"), raw.get("files"))
    is_program = not has_tests and not isinstance(raw.get("checks"), list)
    is_theirs = {
        "repo": True,
        "superseded": True,
        "test_data": True,
        "origin": True,
        "minimal_fix": True,
        "tests": not has_tests,
        "environment": not isinstance(name := raw.get("environment"), str) or id_fault(name),
        "files": is_program,
        "setup": is_program,
        "exact": is_program and not isinstance(raw.get("exact"), bool),
    }
    ours = {key: value for key, value in raw.items() if not is_theirs.get(key)}
    return ours | {"implementations": {role: _source_only(v) for role, v in versions.items()}}


def has_own_sources(raw: dict[str, Any]) -> bool:
    versions = raw.get("implementations")
    broken = versions.get("broken") if isinstance(versions, dict) else None
    return isinstance(broken, dict) and "source" in broken


def _source_only(version: Any) -> Any:
    if not isinstance(version, dict):
        return version
    return {key: value for key, value in version.items() if key not in ("commit", "patch")}


def _names_own_files(tests: Any, files: Any) -> bool:
    if not isinstance(tests, list) or not isinstance(files, dict):
        return False
    paths = tuple(f"{TestId.parse(str(test)).file.removesuffix('/')}/" for test in tests)
    return any(f"{name}/".startswith(paths) for name in files)
