"""The projects within one tree, and the indexes from which they take other packages."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

from faultbook.base.trees import Tree
from faultbook.execution.environments.resolving import joined_settings
from faultbook.execution.projects.declarations import Project

# Those of uv's settings that say where packages come from, and which.
_SETTINGS = (
    *("index", "index-url", "extra-index-url", "find-links", "no-index", "index-strategy"),
    *("keyring-provider", "native-tls", "system-certs", "allow-insecure-host", "prerelease"),
    *("dependency-metadata", "extra-build-dependencies", "no-binary-package", "pip"),
)


def members_of(project: Project) -> list[Project]:
    """List the members of its uv workspace."""
    table = project.setting("tool.uv.workspace") or {}

    def matches(folder: str, key: str) -> bool:
        patterns = (f"/{project.path(pattern)}" for pattern in table.get(key, ()))
        return any(map(PurePosixPath(f"/{folder}").match, patterns))

    files = (path for path in project.tree.files if path.endswith("/pyproject.toml"))
    folders = map(posixpath.dirname, files) if table else ()
    chosen = (f for f in folders if matches(f, "members") and not matches(f, "exclude"))
    return [Project(project.tree, folder) for folder in chosen]


def related(tree: Tree, folders: Iterable[str]) -> list[Project]:
    """List these projects, and the root, with all that they name by workspace or by path."""
    found: dict[str, Project] = {}
    waiting = [Project(tree, folder) for folder in (*folders, ".")]
    for project in waiting:
        if found.setdefault(project.folder, project) is project:
            waiting += members_of(project)
            paths = (source.get("path") for _, source in _sources(project))
            beside = (Project(tree, project.path(path)) for path in paths if path)
            waiting += [
                each for each in beside if each.has("pyproject.toml") or each.has("setup.py")
            ]
    return list(found.values())


def paths_by_name(projects: Iterable[Project]) -> dict[str, str]:
    """Map each name that no index may supply to its folder or its wheel, from the tree's top."""
    paths = {}
    for project in projects:
        for name, source in _sources(project):
            if "path" in source:
                paths[name] = project.path(source["path"])
            elif source.get("workspace"):
                paths.setdefault(name, f"../{name}")  # unless it is a member that the tree has
        if project.name:
            paths[project.name] = project.folder
    return paths


def remote_sources(projects: Iterable[Project]) -> dict[str, Any]:
    sources: dict[str, list[dict[str, Any]]] = {}
    for project in projects:
        own: dict[str, list[dict[str, Any]]] = {}
        for name, source in _sources(project):
            if source.keys() & {"index", "git", "url"}:
                kept = {
                    key: value for key, value in source.items() if key not in ("extra", "group")
                }
                own.setdefault(name, []).append(kept)
        # Those that differed only by an extra would now clash.
        sources |= {n: s if all("marker" in e for e in s) else s[:1] for n, s in own.items()}
    return sources


def uv_settings(projects: Iterable[Project], casebook: Path) -> dict[str, Any]:
    """Join the projects' settings and those of the casebook's own `uv.toml`, which come first."""
    tables = [_settings(_on_disk(casebook).toml("uv.toml"), str(casebook))]
    for project in projects:
        table = project.toml("uv.toml") or project.setting("tool.uv") or {}
        tables += [_settings(table, project.folder), {"index": list(_other_indexes(project))}]
    return joined_settings(*tables)


def _on_disk(folder: Path) -> Project:
    file = folder / "uv.toml"
    return Project(Tree.of({file.name: file.read_bytes()} if file.is_file() else {}))


def _settings(table: Mapping[str, Any], folder: str) -> dict[str, Any]:
    def placed(address: str) -> str:
        return address if "://" in address else os.path.normpath(os.path.join(folder, address))

    settings = {key: table[key] for key in _SETTINGS if key in table}
    settings["find-links"] = list(map(placed, table.get("find-links", ())))
    settings["index"] = [i | {"url": placed(i["url"])} for i in table.get("index", ())]
    return settings


def _other_indexes(project: Project) -> Iterator[dict[str, Any]]:
    for source in project.setting("tool.poetry.source") or project.setting("tool.pdm.source") or ():
        if "url" in source:
            is_explicit = source.get("priority") == "explicit"
            yield {
                "name": _index_name(source["name"]),
                "url": source["url"],
                "explicit": is_explicit,
            }


def _index_name(name: str) -> str:
    return canonicalize_name("-".join(name.split()))


def _sources(project: Project) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, written in (project.setting("tool.uv.sources") or {}).items():
        for source in written if isinstance(written, list) else [written]:
            yield canonicalize_name(name), source
    groups = (project.setting("tool.poetry.group") or {}).values()
    tables = [project.setting(f"tool.poetry.{key}") for key in ("dependencies", "dev-dependencies")]
    for table in (*tables, *(group.get("dependencies") for group in groups)):
        for name, details in (table or {}).items():
            if isinstance(details, dict) and "path" in details:
                yield canonicalize_name(name), {"path": details["path"]}
            elif isinstance(details, dict) and str(details.get("source", "pypi")).lower() != "pypi":
                yield canonicalize_name(name), {"index": _index_name(details["source"])}
