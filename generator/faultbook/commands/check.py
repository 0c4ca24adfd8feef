import os
import re
from typing import Any

import click

from faultbook import pipeline
from faultbook.commands import shared
from faultbook.reports.github import github_report
from faultbook.reports.json import json_report
from faultbook.reports.junit import junit_report
from faultbook.reports.tally import Tally
from faultbook.reports.text import text_report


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
@shared.running_options
def check(
    targets: tuple[str, ...],
    report_format: str,
    repeat: int | None,
    shard: tuple[int, int] | None,
    **running: Any,
) -> None:
    """Run records, and say whether their stories hold."""
    running["no_cache"] |= repeat is not None
    tally = Tally()
    with shared.open_session(**running) as session:
        results = pipeline.check(session, targets, repeat=repeat or 1, shard=shard)
        if report_format == "github":
            shared.emit(github_report(results, tally, os.environ.get("GITHUB_STEP_SUMMARY")))
        elif report_format == "junit":
            shared.emit(junit_report(results, tally))
        elif report_format == "json":
            shared.emit(json_report(results, tally))
        else:
            shared.emit(text_report(results, tally))
    shared.finish(tally)
