"""The files that the playground adds to a site: its scripts, our Python, and Pyodide."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import PACKAGE

_BROWSER = Path(__file__).parent / "browser"

PYODIDE_FILES = (
    *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"),
    *("python_stdlib.zip", "pyodide-lock.json"),
)
# All that the browser imports. tests/site/test_trials.py holds them to the standard library.
PYTHON_MODULES = (
    *("base/values", "base/comparison", "base/text"),
    *("execution/guest/call", "execution/guest/imports", "execution/guest/older"),
    "harnesses/calls/answers",
    *("evidence/differences", "evidence/notation", "evidence/observations"),
    *("site/pages/folds", "site/pages/table", "site/playground/calling", "site/playground/judging"),
)


@dataclass(frozen=True)
class Playground:
    """What a page needs to offer the playground. URLs within the site are from its root."""

    script_url: str
    pyodide_url: str
    is_preview: bool

    @property
    def outside_host(self) -> str | None:
        return urlsplit(self.pyodide_url).hostname


def playground_files(pyodide: Path | str, is_preview: bool) -> tuple[Playground, dict[str, bytes]]:
    """Gather the files by URL. `pyodide` is a folder to copy, or the URL of one."""
    scripts = {path.name: path.read_bytes() for path in sorted(_BROWSER.glob("[!.]*"))}
    sources = {name: (PACKAGE / f"{name}.py").read_text("utf-8") for name in PYTHON_MODULES}
    scripts["python.json"] = json.dumps(sources).encode()
    folder = _lasting_url("playground", scripts)
    files = {folder + name: content for name, content in scripts.items()}
    if isinstance(pyodide, Path):
        copies = _read_pyodide(pyodide)
        pyodide = _lasting_url("pyodide", copies)
        files |= {pyodide + name: content for name, content in copies.items()}
    return Playground(f"{folder}playground.js", pyodide, is_preview), files


def _read_pyodide(folder: Path) -> dict[str, bytes]:
    if missing := [name for name in PYODIDE_FILES if not (folder / name).is_file()]:
        raise FaultbookError(
            f"plugins.faultbook: playground: `{folder}` has no {missing[0]}, so it does not hold "
            "Pyodide 314; `npm install pyodide@314` puts that in node_modules/pyodide"
        )
    return {name: (folder / name).read_bytes() for name in PYODIDE_FILES}


def _lasting_url(name: str, files: Mapping[str, bytes]) -> str:
    """Name a folder after its content, so that browsers may keep it for ever."""
    digest = hashlib.sha256()
    for content in files.values():
        digest.update(content)
    return f"assets/faultbook/{name}-{digest.hexdigest()[:10]}/"
