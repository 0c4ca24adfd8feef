"""The whole flow of each command, from the records' files to its results."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby, islice
from pathlib import Path
from typing import TypeVar

import msgspec

from faultbook.building import stages
from faultbook.building.aliases import copy_to_aliases, redirects
from faultbook.building.documents import DocumentStore
from faultbook.building.manifest import Manifest, load_manifest, reusable, save_manifest
from faultbook.building.placeholders import placeholder_pages
from faultbook.building.plan import Plan
from faultbook.building.stages import Site
from faultbook.checking import samples, swebench, tasks
from faultbook.checking.examining import WORKER_DIED, Assignment, Extras, lost_result, sound_case
from faultbook.checking.grading import Rubric, require_isolation, rubric_for_strangers
from faultbook.checking.samples import GradedRow
from faultbook.checking.spool import Spool, pack
from faultbook.checking.workbench import Workbench
from faultbook.errors import FaultbookError
from faultbook.evidence.model import Evidence, Result
from faultbook.execution.digests import tree_digest
from faultbook.execution.environment import PACKAGE
from faultbook.records.assignments import read_assignment
from faultbook.records.catalog import Catalog, Listing
from faultbook.records.exports import purge_exports
from faultbook.records.model import Case
from faultbook.records.problems import Problem, RecordError
from faultbook.records.rewriting import rewrite
from faultbook.records.samples import read_samples
from faultbook.records.splits import shard_of, split
from faultbook.records.writing import writing
from faultbook.reports.tally import Tally
from faultbook.session import Session
from faultbook.site import output, urls
from faultbook.site.hosting import limits_exceeded
from faultbook.site.pages.lists import Published, in_id_order, list_pages
from faultbook.site.search.index import INDEX_URLS
from faultbook.site.search.words import STEMMER_VERSION

T = TypeVar("T")

_SAMPLES_IN_A_BATCH = 64


@dataclass(frozen=True)
class BuildReport:
    tally: Tally
    warnings: list[str]
    notices: list[str]
    case_names: set[str]  # the ids and aliases that have a page, in lower case
    case_links: list[tuple[str, str]]  # each record's id, with an id that its prose links to


def build(session: Session, site: Site) -> BuildReport:
    """Add the records, their lists and the search to a site, redoing only what has changed."""
    started = time.monotonic()
    options = session.options
    version = f"{tree_digest([str(PACKAGE)])} {STEMMER_VERSION} {options.encoding}"
    manifest_path = options.cache_dir / ("preview" if site.is_preview else "site")
    known = load_manifest(manifest_path, version) if options.use_cache else Manifest(version)
    if options.playground:
        site = stages.add_playground(site, options.playground)

    catalog, sources = stages.read_catalog(session, known.sources)
    plan = Plan(catalog, site.edit_links)
    store = DocumentStore(
        manifest_path.with_suffix(".search") if options.use_cache else None, known.documents
    )
    if not store.is_intact:  # a record's document is made with its page
        known = Manifest(version, pages=known.pages)

    with contextlib.closing(store):
        # Submissions come first, since a case's page shows their marks.
        records = stages.publish_records(session, site, plan, "submission", known.records, store)
        for heading, built in records:
            if built.stamp:
                plan.add_submission(built.shown(heading), built.marks)
        records += stages.publish_records(session, site, plan, "case", known.records, store)
        published = in_id_order(
            [Published(b.shown(h), b.status, b.day, b.marks) for h, b in records if b.stamp]
        )
        keys = {heading.key: built.document for heading, built in records if built.stamp}
        index = stages.write_search(site, published, keys, store, known.index, version)
        documents = store.save(without=set(known.index.keys).difference(index.keys))

    sizes = {urls.record_url(heading): built.stamp[0] for heading, built in records if built.stamp}
    masked = {h.key: built.shown(h) for h, built in records if built.masked_title}
    aliases = {alias: masked.get(h.key, h) for alias, h in plan.aliases.items()}
    lists = stages.write_pages(site, list_pages(site.theme, published), known.pages)
    pages = lists | stages.write_pages(
        site, redirects(site.theme, site.folder, aliases), known.pages
    )
    copies = copy_to_aliases(site.folder, aliases)
    if site.is_preview:
        taken = {f"{url}index.html" for url in (*sizes, *pages)} | site.own_files.keys()
        placeholders = placeholder_pages(site.theme, catalog, records, taken)
        pages |= stages.write_pages(site, placeholders, known.pages)
    stages.write_sitemaps(site, lists, published)

    page_files = (f"{url}index.html" for url in pages)
    output.prune(site.folder, {*sizes, *page_files, *copies, *INDEX_URLS, *site.own_files})
    if options.use_cache:
        save_manifest(
            manifest_path, Manifest(version, sources, reusable(records), pages, index, documents)
        )

    names = {entry.heading.key for entry in published if entry.heading.kind == "case"} | {*aliases}
    size = sum(sizes.values()) + output.size_outside(site.folder, sizes)
    notices = [*plan.notices, *limits_exceeded(size, len(names), time.monotonic() - started)]
    notices += stages.notices_of(session, records)
    links = [(str(heading.id), name) for heading, built in records for name in built.case_links]
    return BuildReport(*stages.summarise(session, records), notices, names, links)


def check(
    session: Session,
    targets: Sequence[str],
    *,
    repeat: int = 1,
    shard: tuple[int, int] | None = None,
) -> Iterator[Result]:
    catalog, listings = _select(session, targets)
    extras = Extras(repeat=repeat, current=True)
    if shard:
        listings = [listing for listing in listings if shard_of(listing, shard[1]) == shard[0]]
        # A shard makes every run that a page needs, so that the build after it makes none.
        extras = replace(extras, inputs=True, strength=session.options.strength)
    # Submissions come last, and find their cases' runs cached.
    listings = sorted(listings, key=lambda listing: listing.heading.kind == "submission")
    return _each(
        session, catalog, listings, functools.partial(tasks.check, extras=extras), lost_result
    )


def strength(session: Session, targets: Sequence[str]) -> Iterator[Result]:
    catalog, listings = _select(session, targets, cases_only=True)
    task = functools.partial(tasks.check, extras=Extras(strength=True))
    return _each(session, catalog, listings, task, lost_result)


def seal(session: Session, targets: Sequence[str]) -> Iterator[tuple[Result, bool]]:
    """Seal each record, and yield its result with whether it was rewritten."""
    catalog, listings = _select(session, targets)
    results = _each(session, catalog, listings, tasks.seal, lambda a: (lost_result(a), None))
    for source, group in groupby(zip(listings, results, strict=True), lambda pair: pair[0].source):
        sealed = dict(group)
        changes = {listing: text for listing, (_, text) in sealed.items() if text}
        try:
            if changes:
                rewrite(source, changes)
        except (RecordError, OSError) as error:
            refusal = Evidence("invalid", [Problem(getattr(error, "strerror", None) or str(error))])
            for result, text in sealed.values():
                yield msgspec.structs.replace(result, evidence=refusal) if text else result, False
        else:
            yield from ((result, text is not None) for result, text in sealed.values())


def export(
    session: Session, folder: Path, shares: Mapping[str, float], *, as_instances: bool = False
) -> Iterator[tuple[Result, bool]]:
    """Write each public case that is sound to its part's file, as it is or for SWE-bench.

    Yields every result, with whether its case was written.
    """
    catalog, cases = _select(session, (), cases_only=True)
    if private := catalog.private_names():
        for path in purge_exports(folder, private):
            session.observer.notice(f"{path}: took out the cases that are no longer public")
    # A case that cannot be read might be a public one, so it is reported too.
    listings = [case for case in cases if case.heading.public or not case.heading.digest]
    parts = split([listing.heading for listing in listings], shares)
    if as_instances:
        wanted = list(_each(session, catalog, listings, swebench.is_candidate, lambda _: True))
        listings, parts = list(compress(listings, wanted)), list(compress(parts, wanted))
        if not listings:
            raise FaultbookError(f"{session.options.records}: has no public case from a repository")
    task = swebench.export_instance if as_instances else tasks.export
    paths = {name: folder / f"{name}.jsonl" for name in shares}
    with writing(paths.values()) as drafts:
        files = {name: drafts.open(path) for name, path in paths.items()}
        results = _each(session, catalog, listings, task, lambda a: (lost_result(a), None))
        for (result, line), part in zip(results, parts, strict=True):
            if line:
                files[part].write(line.encode() + b"\n")
            yield result, bool(line)


def rubric(session: Session, target: str) -> tuple[Case, Rubric]:
    require_isolation(session.bench, session.runner)
    catalog, listings = _select(session, [target])
    if len({listing.heading.key for listing in listings}) > 1:
        raise FaultbookError(f"{target}: holds {len(listings):,} records; name one case by its id")
    case = sound_case(next(session.assign(catalog, listings[:1])))
    if isinstance(case, str) and listings[0].source.format == "folder" and Path(target).exists():
        source = listings[0].source
        case = read_assignment(Path(source.path), source.encoding, session.observer.notice)
    if isinstance(case, str):
        raise FaultbookError(f"{target}: {case}")
    return case, rubric_for_strangers(session.bench, case)


def grade(
    session: Session, rubric: Rubric, files: Sequence[str]
) -> Iterator[tuple[Result, str | None]]:
    """Grade each file, and yield its result with its source."""
    task = functools.partial(tasks.grade, rubric=rubric)
    results = session.pool.map(task, files, expected=len(files), if_lost=tasks.lost_file)
    return session.observer.track(results, len(files), "Grading")


@contextlib.contextmanager
def grading_samples(session: Session, file: Path) -> Iterator[Iterator[GradedRow]]:
    """Grade each row of a file of answers, in the file's order.

    The rows may come in any order, and an archive can only be read in its own. So both the rows
    and their cases' rubrics wait on disk, and each rubric is made once.
    """
    require_isolation(session.bench, session.runner)
    catalog, track = session.casebook, session.observer.track
    with contextlib.closing(Spool()) as spool:
        batches, named, total = [], set(), 0
        unread = track(read_samples(file, session.options.encoding), 0, "Reading answers")
        while batch := list(islice(unread, _SAMPLES_IN_A_BATCH)):
            batches.append(spool.add(pack(batch)))
            named |= {samples.find_case(catalog, sample.task) for sample in batch}
            total += len(batch)
        if not total:
            raise FaultbookError(f"{file}: holds no answers")

        cases = [listing for listing in catalog.listings if listing in named]
        made = _each(session, catalog, cases, samples.pack_rubric, lambda _: WORKER_DIED)
        rubrics = {
            case: packed if isinstance(packed, Problem) else spool.add(packed)
            for case, packed in zip(cases, made, strict=True)
        }

        waiting = (sample for batch in batches for sample in batch.load())
        rows = (samples.row_of(file, sample, catalog, rubrics) for sample in waiting)
        graded = session.pool.map(samples.grade_row, rows, expected=total, if_lost=samples.lost_row)
        yield track(graded, total, "Grading")


def _select(
    session: Session, targets: Sequence[str], *, cases_only: bool = False
) -> tuple[Catalog, list[Listing]]:
    catalog, listings = session.select(targets)
    if cases_only:
        listings = [listing for listing in listings if listing.heading.kind == "case"]
    if not listings:
        place = ", ".join(targets) or session.options.records
        raise FaultbookError(f"found no {'cases' if cases_only else 'records'} in {place}")
    return catalog, listings


def _each(
    session: Session,
    catalog: Catalog,
    listings: Sequence[Listing],
    task: Callable[[Workbench, Assignment], T],
    if_lost: Callable[[Assignment], T],
) -> Iterator[T]:
    assignments = session.assign(catalog, listings)
    results = session.pool.map(task, assignments, expected=len(listings), if_lost=if_lost)
    return session.observer.track(results, len(listings), "Checking")
