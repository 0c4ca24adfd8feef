"""Fetching the crates that a Rust extension needs, so that cargo can build it with no network."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from faultbook.execution.environments.store import name_for, stored
from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.declarations import Project

_CARGO_FILES = ("Cargo.toml", "Cargo.lock")
_ABOUT_CRATES = "sources.toml"


class Rust(NamedTuple):
    toolchain: str  # its folder
    crates: str
    config: str  # that has cargo take them from there

    @property
    def programs(self) -> str:
        return os.path.join(self.toolchain, "bin")

    @property
    def readable(self) -> list[str]:
        return [self.crates, *(os.path.join(self.toolchain, n) for n in ("bin", "lib", "libexec"))]


def rust_for(project: Project, cache_dir: Path) -> Rust | None:
    """Give None if the project has no Rust, or the machine none. Raises `InstallError`."""
    files = project.tree.files
    manifests = [path for path in files if os.path.basename(path) == "Cargo.toml"]
    start = "" if project.folder == "." else f"{project.folder}/"
    if not manifests or not shutil.which("cargo"):
        return None
    named = project.setting("tool.maturin.manifest-path")
    own = [project.path(named)] if named else [p for p in manifests if p.startswith(start)]
    own = [path for path in own if path.count("/") == min(each.count("/") for each in own)]
    if not own:
        return None
    # Not the tree's `.cargo`, which can name programs to run. Nor its code: cargo needs the names.
    described = {path: files[path] for path in files if os.path.basename(path) in _CARGO_FILES}
    targets = dict.fromkeys((path for path in files if path.endswith(".rs")), b"")

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="faultbook-cargo-") as scratch:
            for path, content in (described | targets).items():
                Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, path).write_bytes(content)
            others = (f"--sync={path}" for path in own[1:])
            command = ["vendor", "--respect-source-config", f"--manifest-path={own[0]}", *others]
            config = _run(scratch, "cargo", *command, "faultbook-crates")
            folder.mkdir()
            if (fetched := Path(scratch, "faultbook-crates")).is_dir():
                shutil.move(fetched, folder / "crates")
            (folder / _ABOUT_CRATES).write_text(config, "utf-8")

    folder = stored(cache_dir, name_for("crates", described, own), make=make, read=Path)
    crates, config = folder / "crates", (folder / _ABOUT_CRATES).read_text("utf-8")
    toolchain = _run(tempfile.gettempdir(), "rustc", "--print", "sysroot").strip()
    config = config.replace("faultbook-crates", crates.as_posix()) + "\n[net]\noffline = true\n"
    return Rust(toolchain, str(crates), config)


def _run(folder: str, *command: str) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        said = " ".join(done.stderr.replace(folder, ".").rpartition("error: ")[2].split())
        raise InstallError(f"its crates cannot be fetched: {said}")
    return done.stdout
