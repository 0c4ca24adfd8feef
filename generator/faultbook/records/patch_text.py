"""Cut a patch into its files' parts, and undo what git's settings or an editor did to it."""

import os
import re
from typing import NamedTuple

from faultbook.records.decoding import original_bytes

# No line of a hunk starts as a header does.
_HEADER = re.compile(
    r"(?m)^(diff .*\n(?:(?:old|new|deleted|copy|rename|(?:dis)?similarity|index) .*\n)*"
    r"(?:--- .*\n\+\+\+ .*\n|\*\*\* .*\n--- .*\n)?"
    r"|--- .*\n\+\+\+ .*\n(?=@@)|\*\*\* .*\n--- .*\n(?=\*{15}))"
)
_NAME = re.compile(r"(?m)^(?:---|\+\+\+|\*\*\*) ([^\t\r\n]*)")
_MOVE = re.compile(r"(?m)^((?:rename|copy) (?:from|to) )([^\r\n]*)")
_COLOURED = re.compile(r"(?m)^\x1b\[[\d;]*m(diff |--- )")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
FENCE = re.compile(r"`{3}|~{3}")
_GIT = "diff --git "
_NOTHING = "/dev/null"

_PATCH_LINE = re.compile(
    r"(?m)^[ \t]*+(diff --git |--- .*\n[ \t]*(\+\+\+|@@) |\*{15}\r?$|Index: .*\n[=\d])"
)


class Part(NamedTuple):
    """What a patch does to one file."""

    header: str
    body: str

    @property
    def paths(self) -> list[str]:
        """Name the file, as it was and as it will be, without the prefixes."""
        if self.header.startswith(_GIT) and (paths := _git_paths(self.header)):
            return list(paths)
        names = (_unquoted(name) for name in _NAME.findall(self.header) if name != _NOTHING)
        return [name.partition("/")[2] or name for name in names]

    @property
    def old_id(self) -> str:
        """Give the start of the id that git had for the file, if the patch tells it."""
        return "".join(re.findall(r"(?m)^index ([0-9a-f]+)\.\.", self.header))

    @property
    def is_new(self) -> bool:
        return "\nnew file mode " in self.header or f"--- {_NOTHING}" in self.header


def parts_of(patch: str) -> tuple[str, list[Part]]:
    """Give what stands before the first file, such as a commit's message, and each file's part."""
    preamble, *rest = _HEADER.split(patch)
    return preamble, list(map(Part, rest[::2], rest[1::2]))


def joined(preamble: str, parts: list[Part]) -> str:
    return preamble + "".join(part.header + part.body for part in parts)


def without_colour(patch: str) -> str:
    return _COLOUR.sub("", patch) if _COLOURED.search(patch) else patch


def in_plain_form(patch: str, folder: str = "") -> str:
    """Write a patch as git does with no settings. Its paths are taken to start in `folder`."""
    patch = without_colour(patch.removeprefix("\ufeff"))
    if patch.count("\r\n") == patch.count("\n"):
        patch = patch.replace("\r\n", "\n")
    preamble, parts = parts_of(patch if patch.endswith("\n") else f"{patch}\n")
    return joined(preamble, [Part(_plain_header(p.header, folder), p.body) for p in parts])


def quoted(path: str) -> str:
    """Spell a path in git's quotes, which it reads around any."""
    return '"' + "".join(_escaped(byte) for byte in original_bytes(path)) + '"'


def with_names(header: str, old: str, new: str, end: str = "") -> str:
    """Put these names in a header of git's. `end` follows each one that ends its own line."""
    header = re.sub(rf"\A{_GIT}.*", lambda _: f"{_GIT}{old} {new}", header)
    header = re.sub(rf"(?m)^--- (?!{_NOTHING}).*", lambda _: f"--- {old}{end}", header)
    return re.sub(rf"(?m)^\+\+\+ (?!{_NOTHING}).*", lambda _: f"+++ {new}{end}", header)


def _plain_header(header: str, folder: str) -> str:
    if not header.startswith(_GIT) or (paths := _git_paths(header)) is None:
        return header
    old, new = (folder + path for path in paths)
    before, after = _spelt(f"a/{old}"), _spelt(f"b/{new}")
    if header.startswith(f"{_GIT}{before} {after}\n"):
        return header
    header = with_names(header, before, after, end="\t")
    return _MOVE.sub(lambda move: move[1] + _spelt(folder + _unquoted(move[2])), header)


def _git_paths(header: str) -> tuple[str, str] | None:
    """Find the two paths in a header of git's, whatever prefixes they have."""
    if len(moves := _MOVE.findall(header)) == 2:
        return _unquoted(moves[0][1]), _unquoted(moves[1][1])
    names = header.partition("\n")[0].removeprefix(_GIT).rstrip("\r")[:2000]
    # A name may hold spaces, but both names end alike.
    for space in re.finditer(" ", names):
        old, new = _unquoted(names[: space.start()]), _unquoted(names[space.end() :])
        shared = os.path.commonprefix([old[::-1], new[::-1]])[::-1]
        # A model may write one prefix twice, but it seldom makes up an index line.
        if old == new and ("\nindex " in header or not old.startswith(("a/", "b/"))):
            return old, new
        if path := shared.partition("/")[2]:
            return path, path
    return None


def _spelt(path: str) -> str:
    return path if re.fullmatch(r"[ !#-\[\]-~]*", path) else quoted(path)


def _escaped(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:03o}"


def _unquoted(name: str) -> str:
    if not re.fullmatch(r'"([^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*+"', name):
        return name
    data = original_bytes(name[1:-1]).decode("unicode_escape").encode("latin-1")
    return data.decode(errors="surrogateescape")


def patch_in(answer: str) -> str:
    """Take the patch out of its Markdown fences, if it has any. Give "" if there is no patch."""
    answer = without_colour(answer.removeprefix("\ufeff"))
    patch = _PATCH_LINE.search(answer)
    if not FENCE.search(answer, 0, patch.start() if patch else len(answer)):
        return answer if patch else ""
    # A fence within the patch is indented, as a line of context, so only the margin ends one.
    blocks = re.findall(r"(?ms)^[^\n`]*(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^\1[ \t\r]*$|\Z)", answer)
    fenced = "".join(text for _, text in blocks if _PATCH_LINE.search(text))
    return fenced or (answer if patch else "")  # the fence may have been in a commit's message
