"""What a project itself says of a commit: that it is a fix, or something else."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from faultbook.base.text import clip
from faultbook.repositories.changelogs import News, news_of
from faultbook.repositories.entries import GitTree

_FIX_LABEL = re.compile(r"(?i)\b(bugs?|(bug|hot)?-?fix(e[sd])?|security|regressions?)\b|🐛|🚑")
_OTHER_LABEL = re.compile(
    r"(?i)\b(feat(ures?)?|enh(ancements?)?|add(ed|itions?)?|new|improvements?|dep|deprecat\w+"
    r"|remov(als?|ed)|breaking|(backwards?-)?incompatible|i18n)\b|✨|🔖|💥|:sparkles:"
)
# As in `feat(cart)!:`, `[NEW]`, `**Fixed**` and `:bug:`.
_PREFIX = re.compile(
    r"\[([\w -]+)\]|\*+([\w -]+):?\*+|(:\w+:|[^\x00-\x7f])|([\w-]+)(?:\(.*?\))?!?:(?= )"
)
_RELEASE = re.compile(
    r"(?i)(chore\(release\)|rel(ease)?: "
    r"|((prepar\w+|bump\w*|releas\w+|version|for|the|to)\W+)*v?\d+(\.\d+)+\w*"
    r"( release)?\W*(\(#\d+\))?$|bump version|prepare (for |the )*release)"
)
_CLOSES = re.compile(r"(?i)\b(fix(e[sd])?|close[sd]?|resolve[sd]?):? +(issue *)?(#|gh-|https?:)\S+")
_SPEAKS_OF_A_BUG = re.compile(
    r"(?i)\b(bug\w*|regress\w*|crash\w*|incorrect\w*|wrong\w*|broken?|mistakes?|typos?|leak\w*"
    r"|vulnerab\w+|CVE|DoS|hang(s|ing)?|infinite|overflow\w*|off-by-one|erroneous\w*)\b"
)
_MENDS = re.compile(
    r"(?i)\b((hot)?fix\w*|correct\w*|repair\w*|restor\w+|prevent\w*|avoid\w*|guard\w*|missing"
    r"|properly|don'?t|do not|no longer|back)\b"
)
_ADDS = re.compile(
    r"(?i)(add(s|ed|ing)?\b(?!( \S+){0,2} (tests?|checks?|handling|validation)\b)|support(s|ed)?\b"
    r"|(implement|introduc|extend|expos|deprecat)(e|s|es|ed|ing)?\b|new\b|drop\w* support"
    r"|optimi[sz](e|es|ed|ing)\b|speed(s|ed)? ?up|.*\b(add\w* support|remov\w+ deprecated))"
)
_PERMITS = re.compile(
    r"(?i)(allow|enabl|includ|provid|refactor|reorgani[sz]|redesign)(e|s|es|ed|ing)?\b"
    r"|make .* (possible|optional|configurable|public)"
)
_AREA = re.compile(r"\[[^]]*\] *|[\w./()`-]+: +")


class Intent(NamedTuple):
    is_fix: bool = False  # whether the project says so, by a label or in words
    label: str | None = None  # how it marks the commit as something else
    is_release: bool = False
    adds: str | None = None  # the words in which it says that the commit adds something
    permits: str | None = None  # or allows or rearranges, as the fix of a crash may too


def intent_of(subject: str, body: str, before: GitTree, after: GitTree) -> Intent:
    """Go by the labels of the changelog and the subject, and else by their wording."""
    if _RELEASE.match(subject):
        return Intent(label=f"it is a release: {clip(subject, 80)}", is_release=True)
    news = list(news_of(before, after))
    in_news = {
        label: f"{each.path} has it under `{label}`" for each in news if (label := _label_of(each))
    }
    prefix = _prefix_of(subject)
    if any(map(_FIX_LABEL.search, [prefix, *in_news])):
        return Intent(is_fix=True)
    if where := next((at for label, at in in_news.items() if _OTHER_LABEL.search(label)), None):
        return Intent(label=where)
    if _OTHER_LABEL.fullmatch(prefix):
        return Intent(label=f"its subject begins with `{prefix}`")
    said = _CLOSES.sub("", "\n".join([subject, *(each.text for each in news)]))
    opening = body.partition("\n\n")[0]  # the rest may list every step of a squashed branch
    if _MENDS.search(said) or _SPEAKS_OF_A_BUG.search(f"{said}\n{opening}"):
        return Intent(is_fix=True)
    entries = [subject, *(each.text for each in news if each.starts_entry)]
    return Intent(adds=_quoted(_ADDS, entries), permits=_quoted(_PERMITS, entries))


def within(own: Intent, merge: Intent) -> Intent:
    """Let a merge speak for a commit of its branch. A fix there may only mend the new feature."""
    if own.label or merge.is_release:
        return own
    if merge.label:
        return Intent(label=f"of the merge that brought it in, {merge.label}")
    return own if own.is_fix or own.adds else merge._replace(permits=own.permits or merge.permits)


def _label_of(news: News) -> str:
    tag = _prefix_of(news.text)
    if _FIX_LABEL.search(tag) or _OTHER_LABEL.fullmatch(tag):
        return tag
    is_mixed = _FIX_LABEL.search(news.heading) and _OTHER_LABEL.search(news.heading)
    return "" if is_mixed else news.heading


def _prefix_of(text: str) -> str:
    found = _PREFIX.match(text)
    return next(filter(None, found.groups())) if found else ""


def _quoted(words: re.Pattern[str], entries: Iterable[str]) -> str | None:
    for entry in entries:
        area = _AREA.match(entry)
        if words.match(entry, area.end() if area else 0):
            return f"it says “{clip(entry, 100)}”"
    return None
