import math
from collections.abc import Iterable, Iterator
from typing import Any

import click

from faultbook.base.progress import say
from faultbook.checking.examining import Extras
from faultbook.commands import shared
from faultbook.evidence.model import Result
from faultbook.features.strength.measuring import with_strength
from faultbook.reports.json import json_report
from faultbook.reports.tally import Tally
from faultbook.reports.text import text_report


@click.command()
@shared.targets_argument
@shared.format_option("json")
@click.option(
    "--min",
    "minimum",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="SCORE",
    help="Fail if a case's checks catch less than this share, from 0 to 1.",
)
@shared.running_options
def strength(targets: tuple[str, ...], report_format: str, minimum: float, **running: Any) -> None:
    """Make small changes to each fix, and report those that the checks do not notice."""
    if math.isnan(minimum):  # it is within every range, and no score is below it
        raise click.BadParameter("expected a number from 0 to 1", param_hint="--min")
    tally = Tally()
    weak: list[str] = []

    def noting_weak(results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if (found := result.evidence.strength) and found.score < minimum:
                weak.append(f"{result.id} scores {found.score:.3f}, below --min {minimum:g}")
            yield result

    with shared.open_session(**running) as session:
        catalog, cases = session.select(targets, cases_only=True)
        results = noting_weak(session.results(catalog, cases, Extras(steps=(with_strength,))))
        report = json_report if report_format == "json" else text_report
        shared.emit(report(results, tally))
    for line in weak:
        say(line)
    raise click.exceptions.Exit(1 if weak or tally.failures else 0)
