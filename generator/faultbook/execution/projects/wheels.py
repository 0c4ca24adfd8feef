"""Taking a wheel apart: what is the tree's own, where it lies there, and what the build made.

The code then runs from its tree, as after an editable install, with what was made beside it.
"""

import email.parser
import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Container, Iterator, Mapping

import msgspec
from packaging.utils import canonicalize_name

from faultbook.execution.environments.uv import InstallError
from faultbook.execution.guest.layout import VENV, VENV_PACKAGES
from faultbook.execution.projects.declarations import Project
from faultbook.repositories.entries import MAX_BYTES, is_plain_path

BINARY = re.compile(r"\.(so|pyd|dylib|dll)$")

_SCRIPT = """#!python
import sys
from {module} import {head}
if __name__ == "__main__":
    sys.exit({call}())
"""


class Unpacked(msgspec.Struct, frozen=True, kw_only=True):
    """Every path starts at the top of the tree."""

    name: str
    requires: list[str]
    extras: list[str]
    packages: list[str]  # its names for `import`
    homes: list[str]  # the tree's folders and files that are those packages
    folders: list[str]  # from which they are imported
    links: dict[str, str]  # to each, where its metadata says that it is
    made: dict[str, bytes]
    copied: list[str]  # the files that the wheel has just as they are

    @property
    def is_only_metadata(self) -> bool:
        return all(".dist-info/" in path or path.startswith(f"{VENV}/bin/") for path in self.made)

    @property
    def has_generated_text(self) -> bool:
        others = (path for path in self.made if ".dist-info/" not in path)
        return not all(BINARY.search(path) or path.startswith(f"{VENV}/bin/") for path in others)


def unpack(wheel: bytes, project: Project, opened: Container[str] | None) -> Unpacked:
    """`opened` has the files that the build read, if known. The tree may hold copies of them."""
    files, made = _contents(wheel)
    info = next((name for name in files if name.endswith(".dist-info/METADATA")), None)
    if info is None:
        raise InstallError("its wheel has no metadata")
    metadata = email.parser.HeaderParser().parsestr(files[info].decode(errors="replace"))
    made.update(_scripts(files.get(info.replace("METADATA", "entry_points.txt"), b"")))
    sources, tops = project.tree.checked_out(), sorted({name.partition("/")[0] for name in files})
    read = {path: sources[path] for path in sources if opened is None or path in opened}
    found = {
        top: _home(top, files, read, project.folder) for top in tops if ".dist-info" not in top
    }
    homes = {top: home for top, home in found.items() if home}
    copied = []
    for name, content in files.items():
        top = name.partition("/")[0]
        path = homes.get(top, f"{VENV_PACKAGES}/{top}") + name.removeprefix(top)
        if sources.get(path) == content:
            copied.append(path)
        else:
            made[path] = content
    # One whose folder has another name is imported through its link.
    places = (posixpath.split(home) for home in homes.values())
    folders = (
        folder or "." for top, (folder, name) in zip(homes, places, strict=True) if name == top
    )
    return Unpacked(
        name=canonicalize_name(metadata.get("Name", "")),
        requires=metadata.get_all("Requires-Dist", []),
        extras=[canonicalize_name(extra) for extra in metadata.get_all("Provides-Extra", [])],
        packages=[top.partition(".")[0] for top in found if not top.endswith((".pth", ".libs"))],
        homes=list(homes.values()),
        folders=list(dict.fromkeys(folders)),
        links={f"{VENV_PACKAGES}/{top}": f"../../{home}" for top, home in homes.items()},
        made=made,
        copied=copied,
    )


def _contents(wheel: bytes) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Give the files that go among the packages, and the others at their places."""
    files, others = {}, {}
    try:
        with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                raise InstallError(f"its wheel holds more than {MAX_BYTES // 2**20:,} MiB")
            for name in filter(is_plain_path, archive.namelist()):
                top, kind, rest = [*name.split("/", 2), "", ""][:3]
                if not top.endswith(".data"):
                    files[name] = archive.read(name)
                elif kind in ("purelib", "platlib"):
                    files[rest] = archive.read(name)
                elif kind in ("scripts", "data"):
                    others[f"{VENV}/{'bin/' * (kind == 'scripts')}{rest}"] = archive.read(name)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError, zlib.error) as error:
        raise InstallError(f"its wheel cannot be read: {error}") from error
    return files, others


def _home(
    top: str, files: Mapping[str, bytes], sources: Mapping[str, bytes], folder: str
) -> str | None:
    """Find the folder or file of the tree that has most in common with a package of the wheel."""
    by_name: dict[str, list[str]] = {}
    for path in sources:
        by_name.setdefault(posixpath.basename(path), []).append(path)
    votes = Counter[str]()
    for name, content in files.items():
        if name.partition("/")[0] == top:
            rest = name.removeprefix(top)
            for path in by_name.get(posixpath.basename(name), ()):
                home = path.removesuffix(rest)
                is_telling = content.strip() or posixpath.basename(home) == top
                if path.endswith(rest) and is_telling and sources[path] == content:
                    votes[home] += 1

    def merit(home: str) -> tuple[int, bool, bool, int]:
        return (
            votes[home],
            posixpath.basename(home) == top,
            home.startswith(f"{folder}/"),
            -len(home),
        )

    return max(votes, key=merit, default=None)


def _scripts(entry_points: bytes) -> Iterator[tuple[str, bytes]]:
    lines = entry_points.decode(errors="replace").splitlines()
    group = ""
    for line in map(str.strip, lines):
        name, is_entry, target = (part.strip() for part in line.partition("="))
        if line.startswith("["):
            group = line.strip("[]")
        elif is_entry and group in ("console_scripts", "gui_scripts") and is_plain_path(name):
            module, _, call = (part.strip() for part in target.partition("[")[0].partition(":"))
            script = _SCRIPT.format(module=module, head=call.partition(".")[0], call=call)
            yield f"{VENV}/bin/{name}", script.encode()
