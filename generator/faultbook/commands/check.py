import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from faultbook.base.errors import FaultbookError
from faultbook.building import pipeline
from faultbook.building.plan import public_urls
from faultbook.checking.session import Session
from faultbook.commands import shared
from faultbook.config.options import Options
from faultbook.config.settings import find_config
from faultbook.evidence.model import Result
from faultbook.features.review.changes import Changes, changes_fields, changes_html, changes_text
from faultbook.features.review.comparing import changes_since
from faultbook.features.review.past import Past
from faultbook.integrations.config_file import read_config, written_options
from faultbook.reports.github import github_report
from faultbook.reports.json import json_report
from faultbook.reports.junit import junit_report
from faultbook.reports.tally import Tally
from faultbook.reports.text import text_report
from faultbook.repositories.model import RepositoryError
from faultbook.site import urls


def _shard(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("expected K/N, with K from 1 to N, such as 1/4")
    return int(found[1]), int(found[2])


@click.command()
@shared.targets_argument
@shared.format_option("json", "junit", "github")
@click.option(
    "--repeat", type=click.IntRange(1), help="Run each afresh N times, to find flakiness."
)
@click.option("--shard", metavar="K/N", callback=_shard, help="Check only the Kth of N parts.")
@click.option(
    "--base", metavar="REV", help="Also list how the casebook differs from this commit's."
)
@shared.running_options
def check(
    targets: tuple[str, ...],
    report_format: str,
    repeat: int | None,
    shard: tuple[int, int] | None,
    base: str | None,
    **running: Any,
) -> None:
    """Run records, and say whether their stories hold."""
    running["no_cache"] |= repeat is not None
    config_file, tally = running["config_file"] or find_config(), Tally()
    with shared.open_session(**running) as session:
        changes = None if base is None else _changes_since(session, base, config_file)
        if changes and not (targets or session.casebook.listings):
            results: Iterator[Result] = iter(())  # the last case is gone, which is worth a report
        else:
            results = pipeline.check(session, targets, repeat=repeat or 1, shard=shard)
        if report_format == "github":
            changes = changes and changes.without_private()
            summary = os.environ.get("GITHUB_STEP_SUMMARY")
            page_of = functools.partial(_page_of, config_file)
            shared.emit(github_report(results, tally, summary, page_of))
            if changes and summary:
                with open(summary, "a", encoding="utf-8") as file:
                    file.write(changes_html(changes))
        elif report_format == "junit":
            shared.emit(junit_report(results, tally))
        elif report_format == "json":
            more = changes_fields(changes) if changes else {}
            shared.emit(json_report(results, tally, more=lambda: more))
        else:
            shared.emit(text_report(results, tally))
        if changes and report_format != "json":
            click.echo("".join(changes_text(changes)), nl=False, err=report_format == "junit")
    shared.finish(tally)


def _changes_since(session: Session, revision: str, config_file: Path | None) -> Changes:
    try:
        with contextlib.closing(Past(session.options.records, revision)) as past:
            records = _records_then(past, config_file) or session.options.records
            return changes_since(session, past, records, _site_url(config_file), public_urls)
    except RepositoryError as error:
        raise FaultbookError(f"--base: {error}") from error


def _records_then(past: Past, config_file: Path | None) -> Path | None:
    """Find the folder that the `records` option named at that commit, if that can be read."""
    if config_file is None or (content := past.read(config_file)) is None:
        return None
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(FaultbookError):
        (copy := Path(folder, config_file.name)).write_bytes(content)
        if isinstance(written := written_options(copy), dict):
            return config_file.parent / str(written.get("records") or Options.records)
    return None


def _page_of(config_file: Path | None, case_id: str) -> str:
    return f"{_site_url(config_file)}/{urls.case_url(case_id)}"


def _site_url(config_file: Path | None) -> str:
    return str((config_file and read_config(config_file).get("site_url")) or "").removesuffix("/")
