"""Reading what a change added to its project's changelog or news fragments."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from faultbook.base.text import source_lines
from faultbook.repositories.entries import GitTree, changed_paths

_NAME = r"(change-?logs?|changes|history|news|release[-_ ]?notes|releases|whats-?new)"
_CHANGELOG = re.compile(rf"(?i)(.*/)?{_NAME}(\.(md|rst|txt|adoc))?")
_FRAGMENT = re.compile(
    rf"(?i)(.*/)?(\.?{_NAME}(\.d)?|newsfragments|\.changeset)/(?P<name>(\w+/)?[^/]*)"
)
_BULLET = re.compile(r"^\s*[-*+•]\s+")
_RULE = re.compile(r"[-=~^*+#_]{3,}\s*")
_VERSION = re.compile(r"(?i)\d[-.]\d|\d{4}|release|\bdevelopment\b|\bnext\b")
# Markup, the date of a release, and what stands in an empty section or in front matter.
_NO_ENTRY = re.compile(
    r"(?i)\.\. |<!--|\[[^]]*\]: |[\"'].*: (major|minor|patch)$"
    r"|\W*((un|not yet )?released?|nothing yet)\b.{,30}$"
)
_MAX_ENTRY_LINES = 30
_MAX_HEADING_WORDS = 5
_RECENT_VERSIONS = 4


class News(NamedTuple):
    """One line that a change added."""

    path: str
    heading: str  # of its section, or the type of its fragment; empty right below a version
    text: str  # without its bullet
    starts_entry: bool
    entry: str  # all of the bullet or the paragraph that it is in, on one line


def is_news(path: str) -> bool:
    is_named_so = _CHANGELOG.fullmatch(path) or _FRAGMENT.fullmatch(path)
    return bool(is_named_so) and not path.endswith((".py", ".html", ".js", ".css"))


def news_of(before: GitTree, after: GitTree) -> Iterator[News]:
    for path in filter(is_news, changed_paths(before, after)):
        old, new = (
            source_lines(t.files.get(path, b"").decode(errors="replace")) for t in (before, after)
        )
        fragment = _FRAGMENT.fullmatch(path)
        known = set(old)
        versions = (
            i for i, line in enumerate(new) if _VERSION.search(line) and _is_heading(new, i)
        )
        # Further down, a change only edits the record of the past.
        end = next(itertools.islice(versions, _RECENT_VERSIONS, None), None)
        for index, line in enumerate(new[:end]):
            if line in known or not line.strip() or _RULE.fullmatch(line):
                continue
            if fragment or not _is_heading(new, index):
                heading = _heading_above(new, index) or (
                    _type_of(fragment["name"]) if fragment else ""
                )
                starts_entry = bool(_BULLET.match(line)) or not index
                text = _BULLET.sub("", line, count=1).strip()
                yield News(path, heading, text, starts_entry, _entry_around(new, index))


def entries_added(before: GitTree, after: GitTree) -> Iterator[tuple[str, str]]:
    """Yield each new entry with its file. One that was only moved or wrapped anew is not new."""
    for path, lines in itertools.groupby(news_of(before, after), lambda news: news.path):
        old = " ".join(before.files.get(path, b"").decode(errors="replace").split())
        for entry in dict.fromkeys(news.entry for news in lines):
            if " " in entry and entry not in old and not _NO_ENTRY.match(entry):
                yield path, entry


def _entry_around(lines: Sequence[str], index: int) -> str:
    def continues(at: int) -> bool:
        """Tell whether a line goes on from the one above."""
        if not 0 < at < len(lines) or _BULLET.match(lines[at]):
            return False
        pair = (at - 1, at)
        return not any(
            not lines[i].strip() or _RULE.fullmatch(lines[i]) or lines[i][0] == "#" for i in pair
        )

    start, end = index, index + 1
    while continues(start) and index - start < _MAX_ENTRY_LINES:
        start -= 1
    while continues(end) and end - index < _MAX_ENTRY_LINES:
        end += 1
    return " ".join(_BULLET.sub("", " ".join(lines[start:end]), count=1).removeprefix("|").split())


def _type_of(fragment: str) -> str:
    """Find `bugfix` in `12.bugfix.rst` and in `bugfix/12.rst`. The rest is anyone's words."""
    folder, _, name = fragment.rpartition("/")
    return " ".join([folder, *name.split(".")[1:]]).strip()


def _heading_above(lines: Sequence[str], index: int) -> str:
    for above in reversed(range(index)):
        if _is_heading(lines, above):
            return "" if _VERSION.search(lines[above]) else lines[above].strip("#*-:_ \t\xa0")
    return ""


def _is_heading(lines: Sequence[str], index: int) -> bool:
    """Know Markdown's and reST's, a short line by itself, and a bullet with bullets below it."""
    line, following = lines[index], "".join(lines[index + 1 : index + 2])
    if not line.strip() or line.startswith((" ", "\t", ".. ")) or _RULE.fullmatch(line):
        return False
    if re.match(r"#+\s", line) or _RULE.fullmatch(following):
        return True
    if len(line.split()) > _MAX_HEADING_WORDS:
        return False
    if _BULLET.match(line):
        return following[:1].isspace() and bool(_BULLET.match(following))
    return line.rstrip().endswith((":", "**")) or not (index and lines[index - 1].strip())
