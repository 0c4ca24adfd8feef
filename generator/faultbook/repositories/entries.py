"""Trees whose files are known by git's ids, so that they can be compared and joined unread."""

import hashlib
import os
import stat
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from faultbook.base.trees import Tree
from faultbook.records.decoding import original_bytes
from faultbook.repositories import attributes
from faultbook.repositories.git import Git
from faultbook.repositories.model import RepositoryError

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"

MAX_FILES = 100_000
MAX_BYTES = 1024**3

_MAX_LINKS_FOLLOWED = 40  # as Linux


class Entry(NamedTuple):
    """A file or a link."""

    mode: str
    id: str
    size: int
    source: Git | bytes  # where to read it, or the content itself

    def read(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source.blob(self.id)


Entries = Mapping[str, Entry]


class Basis(NamedTuple):
    """What the repository itself holds, of which a tree is a copy or an edit."""

    commit: str | None = None  # None for the checkout as it is on disk
    prefix: str = ""  # where the tree lies in the checkout
    outer_rules: attributes.Rules = ()  # those that convert files, from the folders above it


@dataclass(frozen=True, kw_only=True)
class GitTree(Tree):
    entries: Entries = field(repr=False, compare=False)  # both the files and the links
    basis: Basis = field(compare=False)

    def checked_out(self) -> Mapping[str, bytes]:
        paths = (path for path in self.files if path.rpartition("/")[2] == attributes.NAME)
        prefix, outer = self.basis.prefix, self.basis.outer_rules
        rules = (*outer, *((prefix + path, self.files[path]) for path in paths))
        if not any(attributes.CONVERTS.search(text) for _, text in rules):
            return self.files
        return ChainMap(attributes.converted(rules, prefix, self.files), self.files)  # type: ignore[arg-type]


class _Contents(Mapping[str, bytes]):
    """Reads a file each time that it is asked for."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries

    def __getitem__(self, path: str) -> bytes:
        return self._entries[path].read()

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def entry_of(content: bytes, mode: str, algorithm: str) -> Entry:
    """Give content the id that git would, so that equal trees have one digest."""
    blob = b"blob %d\0%b" % (len(content), content)
    digest = hashlib.new(algorithm, blob, usedforsecurity=False)
    return Entry(mode, digest.hexdigest(), len(content), content)


def tree_of(entries: Entries, basis: Basis) -> GitTree:
    """Make a tree of these entries, less the links that lead out of it."""
    require_within_limits(len(entries), sum(entry.size for entry in entries.values()))
    targets = link_targets(entries)
    links = {path: target for path, target in targets.items() if not leads_out(path, targets)}
    kept = {path: entries[path] for path in sorted(entries) if path in links or path not in targets}
    listing = "".join(f"{entry.mode} {entry.id} {path}\0" for path, entry in kept.items())
    listing += repr(basis.outer_rules) if basis.outer_rules else ""
    return GitTree(
        files=_Contents({path: entry for path, entry in kept.items() if path not in links}),
        digest=hashlib.sha256(original_bytes(listing)).hexdigest(),
        executables=frozenset(path for path, entry in kept.items() if entry.mode == EXECUTABLE),
        links=links,
        entries=kept,
        basis=basis,
    )


def require_within_limits(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise RepositoryError(
            f"the tree exceeds the limit of {MAX_FILES:,} files and {MAX_BYTES // 2**20:,} MiB: "
            "set the repository's `path` to the folder that holds the package and its tests"
        )


def changed_paths(old: GitTree, new: GitTree) -> list[str]:
    """List the paths that were added, removed or changed, without reading a file."""
    before = {(path, entry.mode, entry.id) for path, entry in old.entries.items()}
    after = {(path, entry.mode, entry.id) for path, entry in new.entries.items()}
    return sorted({path for path, _, _ in before ^ after})


def overlaid(lower: Entries, upper: Entries) -> dict[str, Entry]:
    """Join two sets of entries. Where one has a file and the other a folder, the upper wins."""
    added = upper.keys() - lower.keys()
    if not added:
        return {**lower, **upper}
    folders = {folder for path in added for folder in folders_of(path)}
    displaced = added & {folder for path in lower for folder in folders_of(path)}
    below = tuple(f"{path}/" for path in displaced)
    kept = {p: entry for p, entry in lower.items() if p not in folders and not p.startswith(below)}
    return {**kept, **upper}


def link_targets(entries: Entries) -> dict[str, str]:
    return {path: path_text(entry.read()) for path, entry in entries.items() if entry.mode == LINK}


def leads_out(link: str, targets: Mapping[str, str]) -> bool:
    """Follow a link as the kernel would, through the tree's other links."""
    reached: list[str] = []
    ahead = link.split("/")[::-1]
    followed = 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            if not reached:
                return True
            reached.pop()
        elif (target := targets.get("/".join([*reached, part]))) is not None:
            followed += 1
            if followed > _MAX_LINKS_FOLLOWED or not _is_relative(target):
                return True
            ahead += target.split("/")[::-1]
        elif part not in ("", "."):
            reached.append(part)
    return False


def is_plain_path(path: str) -> bool:
    """Say whether git would check this path out. A forged commit can hold any."""
    return _is_relative(path) and {"", ".", "..", ".git"}.isdisjoint(
        path.lower().replace("\\", "/").split("/")
    )


def path_text(path: bytes) -> str:
    return path.decode(errors="surrogateescape")


def _is_relative(path: str) -> bool:
    return path[:1] not in ("", "/", "\\") and path[1:3] not in (":/", ":\\") and "\0" not in path


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def with_files(tree: GitTree, files: Mapping[str, bytes]) -> GitTree:
    entries = {path: entry_of(content, FILE, "sha1") for path, content in files.items()}
    return tree_of(overlaid(tree.entries, entries), tree.basis) if files else tree


def write_entry(file: Path, entry: Entry) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if entry.mode == LINK:
        file.symlink_to(path_text(entry.read()))
    else:
        file.write_bytes(entry.read())
        file.chmod(int(entry.mode[-3:], 8))


def read_entry(root: Path, path: str, algorithm: str) -> Entry | None:
    file = root / path
    if Path(os.path.realpath(file.parent)) != file.parent:
        return None  # a folder has given way to a link, and what lies there is not the tree's
    if file.is_symlink():
        return entry_of(os.fsencode(os.readlink(file)), LINK, algorithm)
    if not file.is_file():
        return None
    mode = EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else FILE
    return entry_of(file.read_bytes(), mode, algorithm)
