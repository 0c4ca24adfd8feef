import math
from pathlib import Path
from typing import Any

import click

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import is_within
from faultbook.base.text import count, safe_line
from faultbook.commands import shared
from faultbook.evidence.model import SOUND
from faultbook.features.export.files import export_cases
from faultbook.records.names import id_fault
from faultbook.reports.tally import Tally


def _shares(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> dict[str, float]:
    if not text:
        return {}
    pairs = [part.partition("=") for part in text.split(",")]
    try:
        shares = {name.strip(): float(share) for name, _, share in pairs}
    except ValueError as error:
        raise click.BadParameter("expected names and shares, as in train=0.8,test=0.2") from error
    if any(map(id_fault, shares)) or len({name.lower() for name in shares}) < len(pairs):
        raise click.BadParameter("each part needs a name of its own, in letters and digits")
    if min(shares.values()) < 0 or not math.isclose(sum(shares.values()), 1, abs_tol=1e-6):
        raise click.BadParameter("the shares must add up to 1")
    return shares


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--split", "shares", callback=_shares, help="Parts, as in train=0.8,test=0.2.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["records", "swebench"]),
    default="records",
    show_default=True,
    help="Faultbook's own records, or the cases from repositories as SWE-bench instances.",
)
@shared.running_options
def export(folder: Path, shares: dict[str, float], file_format: str, **running: Any) -> None:
    """Write the public cases as JSON Lines. Those that are not sound are left out."""
    as_instances = file_format == "swebench"
    shares = shares or {"instances" if as_instances else "cases": 1}
    tally, written = Tally(), 0
    with shared.open_session(**running) as session:
        records = session.options.records  # which may be one file, or be linked to
        if any(is_within(path, records) for path in (folder, *folder.glob("*.jsonl"))):
            raise FaultbookError(f"{folder}: lies among the records, so each would be there twice")
        notice = session.progress.notice
        for result, is_written in export_cases(session, folder, shares, as_instances=as_instances):
            tally.add(result)
            written += is_written
            if result.evidence.status not in SOUND:
                notice(f"Left out, {result.evidence.status}: {result.messages[0]}")
            elif not is_written:
                notice(f"Left out: {result.path}: no pytest test shows its bug")
    files = ", ".join(str(folder / f"{name}.jsonl") for name in shares)
    rest = tally.statuses.total() - written
    left_out = f"; {rest:,} left out" if rest else ""
    click.echo(safe_line(f"{count(written, 'case')} in {files}{left_out}"))
    shared.finish(tally)
