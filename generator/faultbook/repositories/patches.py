"""Applying and writing patches. Git does both, in a scratch folder that holds few files.

A patch names files from the top of the checkout, as `git diff` does. The tree's own paths start
at `prefix`.
"""

import contextlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from faultbook.base.text import clip
from faultbook.records.decoding import original_bytes
from faultbook.records.patch_text import Part, in_plain_form, parts_of, quoted
from faultbook.repositories.entries import (
    MAX_BYTES,
    Entries,
    Entry,
    GitTree,
    changed_paths,
    folders_of,
    is_plain_path,
    leads_out,
    link_targets,
    path_text,
    read_entry,
    write_entry,
)
from faultbook.repositories.git import complaint, start_git
from faultbook.repositories.model import PatchError, RepositoryError

_APPLY = ("apply", "--whitespace=nowarn")


def apply_patch(entries: Entries, patch: str, prefix: str, algorithm: str) -> dict[str, Entry]:
    """Apply a patch. Its changes to files outside the tree are passed over, as git does."""
    _, parts = parts_of(in_plain_form(patch))
    data = original_bytes(in_plain_form(patch, _folder_of(parts, entries, prefix)))
    # Otherwise git takes a hunk with no context for the end of its file.
    has_context = any(re.search(r"(?m)^( |\n[-+])", part.body) for part in parts)
    flags = [] if has_context else ["--unidiff-zero"]
    with scratch_folder() as folder:
        named = _named_paths(folder, data)
        outside = [path for path in named if not path.startswith(prefix)]
        if len(outside) == len(named):
            raise PatchError(f"the patch changes nothing in `{prefix}`, where the code is")
        touched = {path.removeprefix(prefix) for path in named if path.startswith(prefix)}
        _refuse_clashes(touched, entries)
        for path in touched & entries.keys():
            write_entry(folder / prefix / path, entries[path])
        flags += ["--include=" + "".join(f"\\{c}" for c in prefix) + "*"] if outside else []
        scratch_git(folder, *_APPLY, *flags, stdin=data, blame_patch=True)
        results = {path: read_entry(folder / prefix, path, algorithm) for path in touched}
    written = {path: entry for path, entry in results.items() if entry}
    patched = {path: entry for path, entry in entries.items() if path not in touched} | written
    targets = link_targets(patched)
    for path in sorted(written.keys() & targets.keys()):
        if leads_out(path, targets):
            raise PatchError(f"the patch makes `{clip(path, 100)}` a link out of the tree")
    return patched


def write_patch(old: GitTree, new: GitTree, prefix: str) -> str:
    """Write the patch that turns one tree into another. It is UTF-8, whatever the files are."""
    paths = changed_paths(old, new)
    stream, not_text = [], set()
    for branch, tree in ((b"old", old), (b"new", new)):
        stream.append(b"commit refs/heads/%b\ncommitter - <-> 0 +0000\ndata 0\n" % branch)
        for path in filter(tree.entries.__contains__, paths):
            content, mode = tree.entries[path].read(), tree.entries[path].mode.encode()
            name = _quoted(prefix + path)
            stream.append(b"M %b inline %b\ndata %d\n%b\n" % (mode, name, len(content), content))
            if content.decode(errors="ignore").encode() != content:
                not_text.add(_quoted("/" + "".join(f"\\{c}" for c in prefix + path)))
    with scratch_folder() as folder:
        scratch_git(folder, "init", "--bare", "--template=")
        (folder / "info").mkdir()
        (folder / "info/attributes").write_bytes(b"".join(n + b" binary\n" for n in not_text))
        scratch_git(folder, "fast-import", "--quiet", stdin=b"".join(stream))
        return scratch_git(folder, "diff-tree", "--patch", "--binary", "-M", "old", "new").decode()


def _folder_of(parts: list[Part], entries: Entries, prefix: str) -> str:
    """Find the folder where the paths start. Under `diff.relative`, that is not the top."""
    old = {part.paths[0]: part.old_id for part in parts if part.paths and not part.is_new}
    at_top = [p for p in old if p.startswith(prefix) and p[len(prefix) :] in entries]
    if not old or any(entries[p[len(prefix) :]].id.startswith(old[p]) for p in at_top):
        return ""
    first = next(iter(old))
    ends = (path.removesuffix(first) for path in entries if f"/{path}".endswith(f"/{first}"))
    folders = [folder for folder in ends if all(folder + path in entries for path in old)]
    same = [f for f in folders if all(entries[f + p].id.startswith(id) for p, id in old.items())]
    chosen = same if same or at_top else folders
    return prefix + chosen[0] if len(chosen) == 1 else ""


def _named_paths(folder: Path, patch: bytes) -> list[str]:
    rows = scratch_git(folder, *_APPLY, "--numstat", "-z", stdin=patch, blame_patch=True)
    if b"\nrename " in patch or b"\ncopy " in patch:  # only the new names were listed
        rows += scratch_git(folder, *_APPLY, "--numstat", "-z", "-R", stdin=patch, blame_patch=True)
    paths = sorted({row.split("\t", 2)[2] for row in path_text(rows).split("\0")[:-1]})
    for path in paths:
        if not is_plain_path(path):
            raise PatchError(f"the patch names `{clip(path, 100)}`, which is outside the tree")
    return paths


def _refuse_clashes(touched: set[str], entries: Entries) -> None:
    """Refuse what git would, if the scratch folder held the whole tree."""
    others = entries.keys() - touched
    for path in sorted(touched):
        if file := next(filter(others.__contains__, folders_of(path)), None):
            raise PatchError(f"the patch names `{clip(path, 100)}`, but `{file}` is no folder")
    if added := touched - entries.keys():
        folders = added & {folder for path in others for folder in folders_of(path)}
        if folders:
            raise PatchError(f"the patch names `{min(folders)}`, which is a folder")


def _quoted(path: str) -> bytes:
    return quoted(path).encode()


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="faultbook-patch-") as folder:
        yield Path(folder).resolve()


def scratch_git(
    folder: Path, *arguments: str, stdin: bytes = b"", blame_patch: bool = False
) -> bytes:
    with start_git(folder, *arguments, scratch=True) as process:
        if blame_patch:
            limit_memory(process)
        output, errors = process.communicate(stdin)
    if not process.returncode:
        return output
    said = clip(complaint(errors), 300)
    if not blame_patch or process.returncode < 0 or "No space left" in said:
        raise RepositoryError(f"git {arguments[0]} failed: {said or 'it was killed'}")
    raise PatchError(
        f"the patch does not apply to the broken version ({said}): "
        "make it again with `git diff`, from that commit"
    )


def limit_memory(process: subprocess.Popen[bytes]) -> None:
    """Bound a git that still waits for its patch: a short binary one can unpack to any size."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError, ValueError):  # it has ended, or has a lower limit
            resource.prlimit(process.pid, resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
