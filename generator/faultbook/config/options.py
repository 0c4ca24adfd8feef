"""The options, checked and with their paths ready to open."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from faultbook.execution.environments.environment import SandboxMode
from faultbook.execution.environments.installing import Recipe
from faultbook.repositories.model import Repository

PYODIDE_CDN = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/"


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:  # a container sees every core of its host, whatever its share
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return max(1, min(cores or 1, -(-quota // period)))
    except (OSError, ValueError):
        return cores or 1


@dataclass(frozen=True, kw_only=True)
class Options:
    root: Path = Path()  # the folder of mkdocs.yml
    records: Path = Path("records")
    cache_dir: Path = Path(".cache/faultbook")
    encoding: str | None = None  # of the files that are not Unicode
    python: str | None = None
    paths: tuple[Path, ...] = ()
    timeout: float = 5
    memory: int = 1024
    sandbox: SandboxMode = "auto"
    jobs: int = field(default_factory=usable_cores)
    search: Literal["site", "cases"] = "site"
    strength: bool = False
    playground: Path | str | None = None  # where Pyodide is: a folder, or a URL that ends in `/`
    repos: Mapping[str, Repository] = field(default_factory=dict)
    environments: Mapping[str, Recipe] = field(default_factory=dict)
    use_cache: bool = True
    allow_regressed: bool = False  # whether a strict build publishes a bug that is back
