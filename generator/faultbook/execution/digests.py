"""Digests of files by their content, wherever they lie and whenever they were written."""

import hashlib
import os
from collections.abc import Iterable, Iterator


def tree_digest(roots: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for root in roots:
        digest.update(b"\0root")
        for path in _files(root):
            digest.update(os.fsencode(path[len(root) :].replace(os.sep, "/")) + b"\0")
            try:
                with open(path, "rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError:
                digest.update(b"unreadable")
    return digest.hexdigest()


def _files(root: str) -> Iterator[str]:
    if os.path.isfile(root):
        yield root
    visited = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", ".git"))
        paths = (os.path.join(parent, name) for name in sorted(files) if name != ".DS_Store")
        yield from filter(os.path.isfile, paths)
