"""A project's own words for a change: its changelog entries, and the issues that they name."""

import re
from typing import NamedTuple

from faultbook.base.redaction import without_addresses, without_credentials
from faultbook.repositories.changelogs import entries_added
from faultbook.repositories.entries import GitTree

_MAX_ENTRIES = 5
_FEWEST_WORDS, _LONGEST_TITLE = 3, 160
_ROLES = r"[:{](?:issue|pr|pull|gh\w*|bug)[:}]`(?P<listed>[#\d, ]+)(?: <[^>`]*>)?`"
_PLAIN = (
    r"(?:(?<![\w&/#])#|\b[Gg][Hh]-|\b(?i:issue|pr|pull request) ?#?)(?P<one>[1-9]\d{0,6})\b(?!\.\d)"
)
_REFERENCE = re.compile(f"{_ROLES}|{_PLAIN}")
_LINK = re.compile(
    r"\[(?P<text>[^][]*)\](?:\([^() ]*\)|(?<=`\])\[[\w.]*\])"
    r"|`(?P<rest>[^`<]*?) ?<(?P<rest_url>[^>`]*)>`__?"
)
_ISSUE_URL = re.compile(r"https?://[^\s<>()`]+/(?:issues|pull|merge_requests|ticket)/\d+")
_FRAGMENT_NUMBER = re.compile(r"(?:^|/)(?:gh-)?(?:issue-?)?([1-9]\d{0,6})\.(?!x\b|\d)[^/]*$")
_ROLE = re.compile(
    r"(?::[\w:-]+:|\{[\w:-]+\})`(?:([^`<]+?) <[^>`]*>|~(?:[\w.]*\.)?([^`]*)|[.!]?([^`]*))`"
)
_ASIDE = re.compile(
    r" ?\((?:[^()]*?(?:#\d|https?:|@\w|(?i:\b(?:issue|pr|gh-) ?\d))|(?i:thanks|by )).*?\)"
)
_TRAILING = re.compile(
    r"(?i)((?<! from)(?<! of)[ ,;:(-]+((fix(es)?|closes?|see|in|by|and) )?"
    r"(#\d+|@[\w-]++|https?://\S++)\)?)*[ .,;]*$"
)
_END_OF_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)\. +(?=[A-Z`#(])")


class Announcement(NamedTuple):
    path: str
    text: str  # as it was written, on one line

    @property
    def numbers(self) -> list[str]:
        """List the issues that it names by number alone. A link's may be another project's."""
        unlinked = _ISSUE_URL.sub("", _LINK.sub("", self.text))
        return _FRAGMENT_NUMBER.findall(self.path) + numbers_in(unlinked)

    def issues(self, url: str | None) -> list[str]:
        """Give the addresses of the issues that it names. A bare number needs the repository's."""
        own = [f"{url}/issues/{number}" for number in self.numbers] if url else []
        return list(dict.fromkeys([*own, *_ISSUE_URL.findall(self.text)]))

    @property
    def plain(self) -> str:
        """Give its words with no markup but backticks around code."""
        text = _LINK.sub(
            lambda link: link["text"] or link["rest"] or link["rest_url"] or "", self.text
        )
        text = re.sub(_ROLES, lambda role: ", ".join(f"#{n}" for n in numbers_in(role[0])), text)
        text = re.sub(r"[:{]user[:}]`([\w-]+)[^`]*`", r"@\1", text)
        text = _ROLE.sub(lambda role: f"`{next(filter(None, role.groups()), '')}`", text)
        return re.sub(r"``([^`]+)``", r"`\1`", re.sub(r"`(#\d+)`_", r"\1", text))

    @property
    def title(self) -> str | None:
        """Give its first sentence without issues and credits, if that will do as a title."""
        text = _ASIDE.sub("", self.plain)
        ends = (
            e.start()
            for e in _END_OF_SENTENCE.finditer(text)
            if text.count("`", 0, e.start()) % 2 == 0
        )
        sentence = _TRAILING.sub("", text[: next(ends, None)][:300]).strip()
        sentence = re.sub(r"^#\d+:? ", "", sentence)
        is_title = len(sentence.split()) >= _FEWEST_WORDS and len(sentence) <= _LONGEST_TITLE
        return sentence if is_title else None


def announcements_of(before: GitTree, after: GitTree) -> list[Announcement]:
    """List the entries that a change added, unless it adds many, as a release does."""
    entries = list(entries_added(before, after))
    entries = entries if len(entries) <= _MAX_ENTRIES else []
    return [Announcement(p, without_addresses(without_credentials(text))) for p, text in entries]


def title_among(announcements: list[Announcement]) -> str | None:
    """Take a title only from a lone entry, since of several it is not known which is the fix's."""
    return announcements[0].title if len(announcements) == 1 else None


def numbers_in(text: str) -> list[str]:
    named = (found["listed"] or found["one"] for found in _REFERENCE.finditer(text))
    return [number for each in named for number in re.findall(r"\d+", each)]
