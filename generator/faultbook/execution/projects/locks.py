"""The versions that a lock file pins for one Python."""

import json
from collections.abc import Iterator
from typing import Any

from packaging.markers import InvalidMarker, Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.declarations import Project

_LOCKS = ("uv.lock", "pylock.toml", "poetry.lock", "pdm.lock")


def applies(marker: Marker | None, python: Python, extra: str = "") -> bool:
    facts = {"python_version": python.minor, "python_full_version": python.version, "extra": extra}
    return marker is None or marker.evaluate(facts)


def pins_of(project: Project, python: Python) -> dict[str, str]:
    """Give each package's version, or the URL of the very commit that it comes from."""
    pins = {}
    for package in _packages(project):
        if (pin := _pin(package)) and _is_for(package, python):
            pins[str(canonicalize_name(package["name"]))] = pin
    return pins


def _packages(project: Project) -> Iterator[dict[str, Any]]:
    if name := next(filter(project.has, _LOCKS), None):
        lock = project.toml(name)
        yield from lock.get("package") or lock.get("packages") or ()
    elif project.has("Pipfile.lock"):
        try:
            lock = json.loads(project.read("Pipfile.lock"))
        except ValueError as error:
            raise InstallError(f"{project.path('Pipfile.lock')}: {error}") from error
        for name, entry in (lock.get("develop", {}) | lock.get("default", {})).items():
            yield {"name": name, "version": entry.get("version", "").lstrip("=")}


def _pin(package: dict[str, Any]) -> str | None:
    source = package.get("source") or package.get("vcs") or {}
    if "git" in source:  # uv's `URL?branch=main#COMMIT`
        address, _, commit = source["git"].partition("#")
        return f"git+{address.partition('?')[0]}@{commit}{_subdirectory(address)}"
    if source.get("type") == "git":
        commit = source.get("commit-id") or source.get("resolved_reference") or source["reference"]
        inner = source.get("subdirectory")
        return f"git+{source['url']}@{commit}" + (f"#subdirectory={inner}" if inner else "")
    is_local = (
        source.keys() & {"editable", "virtual", "directory", "path"} or "directory" in package
    )
    return (
        None if is_local or source.get("type") in ("directory", "file") else package.get("version")
    )


def _subdirectory(address: str) -> str:
    found = (
        part for part in address.partition("?")[2].split("&") if part.startswith("subdirectory=")
    )
    return "".join(f"#{part}" for part in found)


def _is_for(package: dict[str, Any], python: Python) -> bool:
    """Tell whether an entry is this Python's. A lock may hold a package once for each."""
    written = package.get("resolution-markers") or package.get("marker") or package.get("markers")
    markers = [written] if isinstance(written, str) else list(written or ())
    markers = list(written.values()) if isinstance(written, dict) else markers  # by Poetry's group
    pythons = package.get("requires-python") or package.get("python-versions") or ""
    try:
        if python.version not in SpecifierSet(pythons):
            return False
    except InvalidSpecifier:
        pass  # uv will judge by the package's own
    try:
        return not markers or any(
            "extra" in m or "groups" in m or applies(Marker(m), python) for m in markers
        )
    except InvalidMarker:
        return True
