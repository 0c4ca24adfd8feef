"""Reading requirements as pip does, far enough to know which files they depend on."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_INCLUDE = re.compile(r"(-r|-c|--requirements?|--constraints?)[ =]*(.+)")
_LOCAL_PATH = re.compile(r"(?:(?:-e|--editable)[ =]*|[\w.\[\], -]+@ *(?:file:(?://)?)?)?([^\[;]+)")
_COMMENT = re.compile(r"(^|\s)#.*")
_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


def requirement_lines(text: str) -> list[str]:
    """Join the continued lines, and drop the comments and the empty lines."""
    lines = re.sub(r"\\\r?\n", "", text).splitlines()
    return [line for line in (_COMMENT.sub("", line).strip() for line in lines) if line]


def read_requirements(data: bytes) -> list[str]:
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # `pip freeze >` in PowerShell
    return requirement_lines(data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace"))


def included_file(line: str) -> str | None:
    """Give the path that a `-r` or `-c` line names."""
    found = _INCLUDE.fullmatch(line)
    return found[2].strip("\"'") if found else None


def files_named(lines: Iterable[str], root: Path) -> list[Path]:
    """List the requirements files, the wheels and the local projects' metadata, at any depth."""
    found: list[Path] = []

    def visit(lines: Iterable[str], folder: Path) -> None:
        for line in lines:
            if (name := included_file(line)) is None:
                found.extend(_local_files(line, root))
            elif (file := folder / name).is_file() and file.resolve() not in found:
                found.append(file.resolve())
                visit(read_requirements(file.read_bytes()), file.parent)

    visit(lines, root)
    return found


def _local_files(line: str, root: Path) -> Iterator[Path]:
    found = _LOCAL_PATH.match(line)
    if found and re.search(r"^\.|/|\.whl\s*$", found[1]) and len(found[1]) < 250:
        path = root / found[1].strip()
        yield from filter(Path.is_file, (path, *(path / name for name in _PROJECT_FILES)))


@functools.lru_cache(maxsize=4096)
def package_name(line: str) -> str | None:
    try:
        return canonicalize_name(Requirement(line).name)
    except InvalidRequirement:
        return None


def without_old_wildcards(text: str) -> str:
    """Turn `>=3.5.*`, which old tools took, into `>=3.5`."""
    return re.sub(r"([<>]=? *[\d.]+)\.\*", r"\1", text)
