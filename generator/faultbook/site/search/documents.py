"""What is searched and shown of a record, and of each section of the manual."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from msgspec import Struct

from faultbook.base import values
from faultbook.base.text import one_line
from faultbook.checking.examining import CheckedRecord
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import RAISED
from faultbook.records.catalog import Heading
from faultbook.records.model import Case
from faultbook.repositories.history import History
from faultbook.site import urls
from faultbook.site.pages.briefs import Brief, Pill
from faultbook.site.pages.gists import gist

_MAX_TEXT = 20_000  # characters of one field
_MAX_NAME = 200
_MAX_NAMES = 100  # of each sort
_MAX_FILES = 10
# Apart, each starts with a literal, which finds it ten times as fast in a long line of fixtures.
_DEFINITIONS = [re.compile(rf"{keyword} +(\w+)[(:\[]") for keyword in ("class", "def")]
_ERROR_LINE = re.compile(r"(?m)^[\w.]+(?:Error|Exception|Warning|Exit|Interrupt|Iteration)\b.*")
_NAMES_AN_ERROR = re.compile(r"\w(?:Error|Exception)\b")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


class Row(NamedTuple):
    """What a list shows of a case from a repository."""

    day: str | None
    mending: str
    pills: list[Pill]
    symptom: str


class Document(Struct, frozen=True, array_like=True, kw_only=True, omit_defaults=True):
    """One result. assets/index-files.js reads these fields in this order."""

    url: str
    title: str
    id: str | None = None
    status: str | None = None
    score: tuple[int, int] | None = None  # the checks that a submission passes, of how many
    label: str | None = None  # a record's category, or the page of a section
    summary: str = ""
    texts: list[str] = []  # an excerpt is cut from one of these
    keywords: list[str] = []  # searched, and never shown
    commits: list[tuple[str, str]] = []  # each with its role
    row: Row | None = None


class ManualPage(NamedTuple):
    url: str
    title: str
    html: str
    tags: tuple[str, ...] = ()


def tags_of(written: object) -> tuple[str, ...]:
    """Read the `tags` of a page's front matter: a list, or one alone."""
    return tuple(map(str, written if isinstance(written, list) else filter(None, [written])))


def record_document(
    heading: Heading, checked: CheckedRecord, brief: Brief | None, commits: list[tuple[str, str]]
) -> Document:
    """Gather a record's prose, the names of its checks and functions, and what it raised."""
    assert checked.loaded
    record, evidence = checked.loaded.record, checked.result.evidence
    history, secrets = checked.history, checked.secrets
    if isinstance(record, Case):
        prose = [record.root_cause, record.contract, record.failed_approach, record.repair]
        sources, faulty = list(record.sources.values()), evidence.outcomes.get("broken")
    else:
        prose, sources, faulty = [record.task], [record.source], evidence.outcomes.get("submission")
    functions = [name for source in sources for name in _defined_in(source)]
    if history and isinstance(record, Case):
        prose += (secrets.mask_source(entry.plain) for entry in history.announcements)
        commit = history.changes["fixed"].commit
        prose += map(secrets.mask_source, [commit.body, commit.subject] if commit else [])
        functions += _repaired_names(history)
    is_markdown = record.prose_format == "markdown"
    written = [text for text in (record.abstract, *prose) if text and text != heading.title]
    summary = gist(written[0], is_markdown) if written else ""
    texts = [_plain(text, is_markdown) for text in written]
    checks = [seen.check for outcome in evidence.outcomes.values() for seen in outcome.observations]
    is_graded = heading.kind == "submission" and faulty and faulty.observations
    return Document(
        url=urls.record_url(heading),
        title=heading.title,
        id=heading.id,
        status=evidence.standing,
        score=(faulty.score, len(faulty.observations)) if faulty and is_graded else None,
        label=heading.category,
        summary=summary,
        texts=[
            *(text for text in texts if text != summary),
            *_names(_errors(faulty) if faulty else ()),
            " · ".join(_names(checks)),
            " · ".join(_names(functions)),
        ],
        keywords=[name for name in (heading.category, heading.group) if name],
        commits=commits,
        row=_row_of(brief, evidence.standing) if brief else None,
    )


def _row_of(brief: Brief, standing: str) -> Row:
    return Row(brief.day, brief.mending(), brief.pills(standing), brief.symptom)


def manual_documents(page: ManualPage) -> list[Document]:
    """Cut a page at its headings. The first document is the page itself, with its tags."""
    parser = _SectionParser()
    parser.feed(page.html)
    parser.close()
    (_, heading, opening), *sections = parser.sections
    title, introduction = _plain(page.title), _plain("".join(opening), limit=None)
    keywords = [_plain(text) for text in ("".join(heading), *page.tags)]
    return [
        Document(url=page.url, title=title, texts=[introduction], keywords=keywords),
        *(
            Document(
                url=f"{page.url}#{anchor}",
                title=_plain("".join(heading)),
                label=title,
                texts=[_plain("".join(text), limit=None)],
            )
            for anchor, heading, text in sections
        ),
    ]


def _plain(text: str, is_markdown: bool = False, limit: int | None = _MAX_TEXT) -> str:
    text = text[:limit]
    if is_markdown:
        text = _LINK_TARGET.sub("]", text).replace("**", "")
    return one_line(" ".join(text.split()))


def _names(names: Iterable[str]) -> list[str]:
    return [_plain(name, limit=_MAX_NAME) for name in list(dict.fromkeys(names))[:_MAX_NAMES]]


def _defined_in(source: str) -> list[str]:
    return [name for pattern in _DEFINITIONS for name in pattern.findall(source)]


def _repaired_names(history: History) -> Iterator[str]:
    """Name the files that a fix changed, and the definition above each line that it changed."""
    fix = history.changes["fixed"]
    for path in history.repaired_files()[:_MAX_FILES]:
        yield path
        if path.endswith(".py"):
            old, new = (tree.files.get(path, b"").splitlines() for tree in (fix.before, fix.after))
            changed = set(old) ^ set(new)
            for lines in (old, new):
                names: list[str] = []
                for line in lines:
                    names = _defined_in(line.decode(errors="replace")) or names
                    yield from names if line in changed else ()


def _errors(outcome: Outcome) -> Iterator[str]:
    """Find the exceptions of a run. A whole program catches its own, and reports them as text."""
    yield from _ERROR_LINE.findall(outcome.stderr)
    for seen in outcome.observations:
        if values.tag_of(seen.actual) == RAISED:
            yield seen.actual["value"]
        elif not seen.passed and isinstance(seen.actual, str | dict):
            held = seen.actual.values() if isinstance(seen.actual, dict) else [seen.actual]
            yield from (text for text in held if type(text) is str and _NAMES_AN_ERROR.search(text))


class _SectionParser(HTMLParser):
    """Collects the anchor, heading and text of each section, but for what the page hides."""

    _HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
    _INLINE = ("a", "abbr", "b", "code", "em", "i", "kbd", "mark", "span", "strong", "sub", "sup")
    _EMPTY = ("area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr")

    def __init__(self) -> None:
        super().__init__()
        self.sections: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        self._target = self._text = self.sections[0][2]
        self._hiding: list[str] = []  # the hidden element's tag, once for each that is open
        self._has_heading = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        is_excluded = "data-search-exclude" in given or "data-fb-unsearched" in given
        if self._hiding:
            self._hiding += [tag] * (tag == self._hiding[0])
        elif tag in self._HEADINGS and (anchor := given.get("id")):
            if is_excluded:  # on a heading, Material's mark stands for the whole section
                self._target, self._text = [], []
            else:
                if tag != "h1" or self._has_heading:
                    self.sections.append((anchor, [], []))
                _, self._target, self._text = self.sections[-1]
            self._has_heading = True
        elif tag not in self._EMPTY and (
            is_excluded
            or tag in ("script", "style")
            or given.get("class") in ("headerlink", "linenos")
        ):
            self._hiding = [tag]
        elif tag not in self._INLINE:
            self._target.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if self._hiding:
            if tag == self._hiding[0]:
                self._hiding.pop()
        elif tag not in self._INLINE:
            if tag in self._HEADINGS:
                self._target = self._text
            self._target.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self._target.append(data)
