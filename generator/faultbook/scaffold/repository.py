"""Work out the `repos` entry for a checkout, and an environment if its tests need a service."""

import contextlib
import itertools
import os
import posixpath
import re
from collections import Counter
from pathlib import Path
from typing import Any

from faultbook.base.errors import FaultbookError
from faultbook.config.options import Options
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.declarations import Project
from faultbook.records.names import id_fault
from faultbook.repositories.checkout import Checkout
from faultbook.repositories.entries import GitTree
from faultbook.repositories.model import Repository
from faultbook.repositories.test_files import with_test_paths_of
from faultbook.scaffold.services import services_for

_REMOTE = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<web>[^/]+)/"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<ssh>[^/:]+)(?::\d+)?/|[^/@]+@(?P<scp>[^/:]+):/?)"
    r"(?P<path>[^\s?#]+?)(?:\.git)?/?"
)
_PROJECT_FILE = re.compile(
    r"(?:([^/.]+(?:/[^/.]+)?)/)?(pyproject\.toml|setup\.py|manage\.py|requirements\.txt)"
)
_ASIDE = re.compile(r"(^|/)(docs?|examples?|samples?|tests?|vendor|third_party|scripts|tools)(/|$)")
_LANGUAGES = {
    ".py": "Python",
    ".js": "JavaScript",
    ".mjs": "JavaScript",
    ".jsx": "JavaScript",
    ".ts": "TypeScript",
    ".tsx": "TypeScript",
    ".go": "Go",
    ".rs": "Rust",
    ".rb": "Ruby",
    ".java": "Java",
    ".kt": "Kotlin",
    ".scala": "Scala",
    ".cs": "C#",
    ".php": "PHP",
    ".c": "C",
    ".cc": "C++",
    ".cpp": "C++",
    ".swift": "Swift",
    ".ex": "Elixir",
    ".hs": "Haskell",
    ".dart": "Dart",
    ".lua": "Lua",
    ".pl": "Perl",
    ".R": "R",
    ".jl": "Julia",
}


def repository_options(path: Path, casebook: Path, present: Options) -> dict[str, dict[str, Any]]:
    """Describe a checkout as mkdocs.yml would. Nothing is installed or run."""
    root = path.resolve()
    repository = Repository(name=str(path), path=root, install=(".",))
    with contextlib.closing(Checkout(repository)) as checkout:
        tree = checkout.uncommitted()
        is_test = with_test_paths_of(tree, repository).is_test_file
        tests = [file for file in tree.files if file.endswith(".py") and is_test(file)]
        folders = _project_folders(tree)
        if not tests and not any(
            Project(tree, folder).has("setup.py") or _declared_name(tree, folder, root)
            for folder in folders
        ):
            _require_python(tree, path)
        taken = {*present.repos, *present.environments}
        name = _name(_declared_name(tree, ".", root) or root.name, taken)
        services = services_for(tree, tests)
        entry = {
            "path": Path(os.path.relpath(root, casebook.resolve())).as_posix(),
            "url": _web_address(checkout.git.answer("config", "remote.origin.url") or ""),
            "install": folders == ["."] or folders,
            "environment": services and name,
        }
    repos = {"repos": {name: {key: value for key, value in entry.items() if value}}}
    return repos | {"environments": {name: {"services": services}}} if services else repos


def _project_folders(tree: GitTree) -> list[str]:
    """Name the root, or if that declares no project, the outermost folders that do."""
    found = {match[1] or "." for match in map(_PROJECT_FILE.fullmatch, tree.files) if match}
    inner = {folder for folder in found if not _ASIDE.search(folder) and folder != "."}
    root = Project(tree)
    declares = re.search(
        rb"(?m)^\[(project|build-system|tool\.(poetry|uv\.workspace))", root.read("pyproject.toml")
    )
    if declares or any(map(root.has, ("setup.py", "manage.py", "requirements.txt"))) or not inner:
        return ["."]
    return sorted(folder for folder in inner if posixpath.dirname(folder) not in inner)


def _declared_name(tree: GitTree, folder: str, root: Path) -> str | None:
    try:
        return Project(tree, folder).name
    except InstallError as error:
        raise FaultbookError(f"{root}{os.sep}{error}") from error


def _require_python(tree: GitTree, path: Path) -> None:
    languages = Counter(
        filter(None, (_LANGUAGES.get(posixpath.splitext(f)[1]) for f in tree.files))
    )
    for language, _ in languages.most_common(1):
        if language != "Python":
            raise FaultbookError(
                f"{path}: this repository is written in {language} and has no Python tests, so "
                "nothing was changed. Faultbook captures only the fixes that pytest can show"
            )


def _name(written: str, taken: set[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", written.lower())
    name = "repo" if id_fault(name := name[:60].strip("-")) else name
    numbered = (f"{name}{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _web_address(remote: str) -> str | None:
    """Turn a remote's address into the repository's page, without any credentials."""
    if (found := _REMOTE.fullmatch(remote)) is None:
        return None
    host = found["web"] or found["ssh"] or found["scp"]
    return f"{found['scheme'] or 'https'}://{host}/{found['path']}"
