"""What `.gitattributes` makes of files as they are checked out. git itself converts them."""

import contextlib
import functools
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from faultbook.records.decoding import original_bytes
from faultbook.repositories.git import complaint, start_git
from faultbook.repositories.model import RepositoryError

NAME = ".gitattributes"

Rules = tuple[tuple[str, bytes], ...]  # each such file's path from the checkout's top, and its text

# No other attribute changes a file, since no filter is run.
CONVERTS = re.compile(rb"(?m)^[^#\n]*[ \t](eol=crlf|ident\b|working-tree-encoding=)")


def converted(rules: Rules, prefix: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Give the files to which a conversion applies, as a checkout would have them."""
    applies = _known(rules)
    if unknown := [prefix + path for path in files if prefix + path not in applies]:
        applies |= _ask(rules, unknown)
    stored = tuple((prefix + path, files[path]) for path in files if applies[prefix + path])
    return {path.removeprefix(prefix): data for path, data in _check_out(rules, stored).items()}


@functools.lru_cache(maxsize=8)
def _known(_: Rules) -> dict[str, bool]:
    """Remember which paths these rules convert. Versions have nearly the same."""
    return {}


def _ask(rules: Rules, paths: list[str]) -> dict[str, bool]:
    names = ("eol", "ident", "working-tree-encoding")
    with _scratch_repository(rules) as folder:
        listing = original_bytes("".join(f"{path}\0" for path in paths))
        answer = _git(folder, "check-attr", "--stdin", "-z", *names, stdin=listing)
    values = answer.split(b"\0")[2::3]  # each follows its path and its name
    rows = zip(paths, values[::3], values[1::3], values[2::3], strict=True)
    return {
        path: eol == b"crlf" or ident == b"set" or encoding not in (b"unspecified", b"unset")
        for path, eol, ident, encoding in rows
    }


@functools.lru_cache(maxsize=8)
def _check_out(rules: Rules, files: Rules) -> dict[str, bytes]:
    if not files:
        return {}
    with _scratch_repository(rules) as folder:
        for number, (_, content) in enumerate(files):
            (folder / ".git" / str(number)).write_bytes(content)
        names = b"".join(b".git/%d\n" % number for number in range(len(files)))
        ids = _git(folder, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
        pairs = zip(ids.split(), files, strict=True)
        rows = (b"100644 %b\t%b\0" % (blob, original_bytes(path)) for blob, (path, _) in pairs)
        _git(folder, "update-index", "-z", "--index-info", stdin=b"".join(rows))
        _git(folder, "checkout-index", "--all", "--prefix=.git/out/")
        return {path: (folder / ".git/out" / path).read_bytes() for path, _ in files}


@contextlib.contextmanager
def _scratch_repository(rules: Rules) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="faultbook-attributes-") as scratch:
        _git(folder := Path(scratch), "init", "--quiet", "--template=")
        for path, content in rules:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        yield folder


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    with start_git(folder, *arguments, scratch=True) as process:
        output, errors = process.communicate(stdin)
    if process.returncode:
        raise RepositoryError(f"git cannot apply `{NAME}`: {complaint(errors)}")
    return output
