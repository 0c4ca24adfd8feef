from typing import Any

import click

from faultbook.base.text import safe_line
from faultbook.commands import shared
from faultbook.evidence.model import SOUND
from faultbook.features.sealing.rewriting import seal_records
from faultbook.reports.text import explain


@click.command()
@shared.targets_argument
@shared.running_options
def seal(targets: tuple[str, ...], **running: Any) -> None:
    """Store today's observations in JSON records, and recompute their hashes."""
    sealed = unchanged = refused = 0
    with shared.open_session(**running) as session:
        for result, is_rewritten in seal_records(session, targets):
            name = safe_line(result.id or result.path)
            if is_rewritten:
                sealed += 1
                shared.emit([f"sealed    {name}\n"])
            elif result.evidence.status in SOUND:
                unchanged += 1
            else:
                refused += 1
                shared.emit([f"refused   {name} ({result.evidence.status})\n"])
                shared.emit(f"    {line}\n" for line in explain(result))
    shared.emit([f"{sealed:,} sealed, {unchanged:,} needed no change, {refused:,} refused\n"])
    raise click.exceptions.Exit(1 if refused else 0)
