"""The known bugs of each release, and what an upgrade from it mends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from faultbook.base.text import count
from faultbook.records.hashes import digest_of
from faultbook.site import urls
from faultbook.site.pages.briefs import Sighting
from faultbook.site.pages.published import ListPage, Published, list_page, newest_first
from faultbook.site.theme import Theme

_MAX_UPGRADES = 10
_MAX_DOUBTFUL = 100


class Bug(NamedTuple):
    """A case, as one release has it."""

    case: Published
    seen: Sighting | None  # None if its repository could not be read

    @property
    def state(self) -> str:
        return self.seen.state if self.seen else "unknown"

    @property
    def is_inferred(self) -> bool:
        return bool(self.seen and self.seen.is_inferred)

    @property
    def remark(self) -> str:
        """Say what a reader should know of its place on the release's page."""
        if not (self.seen and self.case.brief):
            return ""
        if self.is_inferred:
            return f"inferred for {self.seen.tag}"
        if self.state == "unknown":
            return f"not confirmed for {self.seen.tag}"
        was_released = any(each.state == "affected" for each in self.case.brief.sightings)
        return "" if was_released else "seen in no release"


class Upgrade(NamedTuple):
    tag: str
    mended: int
    inferred: int  # of those, at either end
    unknown: int  # of the bugs that it may mend
    others: int  # that it has, and the older release is not known to


class Standing(NamedTuple):
    """One release, and the captured bugs in it."""

    tag: str
    day: str
    affected: list[Bug]
    unknown: list[Bug]
    inferred_absent: list[Bug]
    mended: list[Bug]
    brought_in: list[Bug]
    upgrades: list[Upgrade]  # the last is to the newest release

    @property
    def inferred(self) -> int:
        return sum(bug.is_inferred for bug in self.affected)

    @property
    def unconfirmed(self) -> int:
        return sum(bug.state == "unknown" for bug in self.mended)

    @property
    def has_inferences(self) -> bool:
        return bool(self.inferred or self.inferred_absent)

    @property
    def verdict(self) -> str:
        """Say what a reader who has this release asks: its bugs, and what an upgrade mends."""
        known, unknown = len(self.affected), len(self.unknown)
        words = f"has {count(known, 'known bug') if known else 'no known bug'}"
        words += f" ({self.inferred:,} inferred)." if self.inferred else "."
        if unknown:
            words += f" For {count(unknown, 'other captured bug' if known else 'captured bug')},"
            words += " no run could tell."
        if absent := len(self.inferred_absent):
            words += f" That it lacks {count(absent, 'other' if known else 'bug')} is inferred."
        for to in self.upgrades[-1:]:
            words += f" An upgrade to {to.tag} mends {to.mended:,} of the {known:,}"
            words += f" ({to.inferred:,} inferred)" if to.inferred else ""
            words += f", and may mend {to.unknown:,} more." if to.unknown else "."
            words += f" That has {count(to.others, 'other known bug')}." if to.others else ""
        return words


class Project:
    """A repository's public cases, the newest first, and its releases by version."""

    def __init__(self, name: str, cases: Sequence[Published]) -> None:
        self.name, self.cases = name, cases
        self.url = urls.known_bugs_url(name)
        self._seen = [{s.tag: s for s in case.brief.sightings} for case in cases if case.brief]
        self._releases = max(self._seen, key=len)  # a tag may be made while the build runs
        self.tags = list(self._releases)

    def standings(self) -> list[Standing]:
        """Give the newest first."""
        bugs = {
            tag: [
                Bug(case, seen.get(tag)) for case, seen in zip(self.cases, self._seen, strict=True)
            ]
            for tag in self.tags
        }
        return [
            Standing(
                tag,
                self._releases[tag].day,
                affected=[bug for bug in bugs[tag] if bug.state == "affected"],
                unknown=[bug for bug in bugs[tag] if bug.state == "unknown"],
                inferred_absent=[b for b in bugs[tag] if b.state == "unaffected" and b.is_inferred],
                mended=[bug for bug in bugs[tag] if bug.seen and bug.seen.mends],
                brought_in=[bug for bug in bugs[tag] if bug.seen and bug.seen.brings_in],
                upgrades=[_upgrade(to, bugs[tag], bugs[to]) for to in self._targets(place, bugs)],
            )
            for place, tag in reversed([*enumerate(self.tags)])
        ]

    def _targets(self, place: int, bugs: dict[str, list[Bug]]) -> list[str]:
        """Choose the first later releases that mend a bug of this one, and the newest."""
        own = [n for n, bug in enumerate(bugs[self.tags[place]]) if bug.state == "affected"]
        later = self.tags[place + 1 :] if own else []
        later = [tag for tag in later if self._releases[tag].is_final] or later
        targets: list[str] = []
        for tag in later[:-1]:
            if len(targets) == _MAX_UPGRADES - 1:
                break
            if any((seen := bugs[tag][n].seen) and seen.mends for n in own):
                targets.append(tag)
        return targets + later[-1:]


def projects_of(published: Iterable[Published]) -> list[Project]:
    """Gather the cases by repository. One with no public case is never named."""
    cases = defaultdict(list)
    for entry in published:
        if entry.brief and entry.is_a_bug:
            cases[entry.brief.repo].append(entry)
    return [Project(name, newest_first(cases[name])) for name in sorted(cases)]


def known_bugs_pages(theme: Theme, projects: Sequence[Project], **frame: Any) -> Iterator[ListPage]:
    """Make the list of releases, one for each repository, and each release's page."""
    tables = [(project, project.standings()) for project in projects]
    key = digest_of(repr((frame, [(c.content, c.brief) for p in projects for c in p.cases])))
    frame |= {"list_url": urls.KNOWN_BUGS}
    title = "Known bugs"
    yield list_page(theme, "releases.html", urls.KNOWN_BUGS, title, key, tables=tables, **frame)
    for table in tables:
        project, standings = table
        title = f"Known bugs in {project.name}"
        yield list_page(theme, "releases.html", project.url, title, key, tables=[table], **frame)
        for place, release in enumerate(standings):
            yield list_page(
                theme,
                "release.html",
                urls.known_bugs_url(project.name, release.tag),
                f"{title} {release.tag}",
                key,
                description=f"{project.name} {release.tag} {release.verdict}",
                project=project,
                release=release,
                newer=standings[place - 1] if place else None,
                older=next(iter(standings[place + 1 :]), None),
                most_doubtful=_MAX_DOUBTFUL,
                **frame,
            )


def _upgrade(tag: str, before: Sequence[Bug], after: Sequence[Bug]) -> Upgrade:
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.state == "affected"]
    mended = [old.is_inferred or new.is_inferred for old, new in pairs if new.state == "unaffected"]
    kept = sum(new.state == "affected" for _, new in pairs)
    others = sum(bug.state == "affected" for bug in after) - kept
    return Upgrade(tag, len(mended), sum(mended), len(pairs) - len(mended) - kept, others)
