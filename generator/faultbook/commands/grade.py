import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from faultbook.base.progress import say
from faultbook.base.text import count, safe_line
from faultbook.checking.session import Session
from faultbook.commands import shared
from faultbook.config.settings import find_config
from faultbook.evidence.model import Result
from faultbook.features.grading.files import short_names, solution_files
from faultbook.features.grading.grades import grade_files, rubric_for
from faultbook.features.grading.rows import grading_samples
from faultbook.features.grading.saving import Saver
from faultbook.features.grading.scores import Scoreboard, score_notices, score_table
from faultbook.reports.gradebook import csv_report, samples_csv, samples_json, samples_text
from faultbook.reports.json import json_report
from faultbook.reports.tally import JUDGED_INSIDE, Tally
from faultbook.reports.text import text_report

_SAMPLES_REPORTS = {"text": samples_text, "json": samples_json, "csv": samples_csv}


@dataclass(frozen=True)
class _Report:
    """Its format, and what is gathered for its end as the grades go by."""

    format: str
    tally: Tally = field(default_factory=Tally)


def _ks(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    if text is not None and not re.fullmatch(r"( *[1-9]\d{0,8} *(,|$))+", text):
        raise click.BadParameter("expected numbers from 1 up, such as 1,10")
    return list(map(int, re.findall(r"\d+", text or "")))


@click.command()
@click.argument("case", metavar="[PATH|ID", required=False)
@click.argument("paths", metavar="FILE...]", nargs=-1, type=click.Path(exists=True))
@shared.format_option("json", "csv")
@click.option("--save", is_flag=True, help="Write a private submission record for each file.")
@click.option("--public", is_flag=True, help="With --save, let the site publish them.")
@click.option(
    "--samples",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score a file of answers to any of the cases, as HumanEval or SWE-bench has them.",
)
@click.option("--k", "ks", metavar="1,10", callback=_ks, help="With --samples, each k of pass@k.")
@shared.running_options
def grade(
    case: str | None,
    paths: tuple[str, ...],
    report_format: str,
    save: bool,
    public: bool,
    samples: Path | None,
    ks: list[int],
    **running: Any,
) -> None:
    """Run solution files, or folders of them, against a case's checks."""
    if public and not save:
        raise click.UsageError("--public goes with --save")
    if ks and not samples:
        raise click.UsageError("--k goes with --samples")
    if samples and (case or save):
        raise click.UsageError("--samples goes with no case, no other file, and no --save")
    if not samples and not paths:
        raise click.UsageError("name a case and the files to grade, or give --samples")
    report = _Report(report_format)
    with shared.open_session(**running) as session:
        if samples:
            _grade_samples(session, samples, Scoreboard(ks or [1]), report)
        elif case:
            config = running["config_file"] or find_config()
            root = config.parent if config else Path()
            _grade_files(
                session, case, paths, report, save_in=root if save else None, public=public
            )
    if report.tally.judged_inside and report.format != "text":
        say(JUDGED_INSIDE)
    shared.finish(report.tally)


def _grade_files(
    session: Session,
    target: str,
    paths: Sequence[str],
    report: _Report,
    *,
    save_in: Path | None,
    public: bool,
) -> None:
    notice = session.progress.notice
    case, rubric = rubric_for(session, target)
    files = solution_files(paths, notice, are_patches=rubric.takes_patches)
    names = short_names(files)
    if case.is_program:
        notice(f"Results are compared with those of {case.id}'s fix, not by its own harness.")
    saver = None
    if save_in:
        # An assignment may lie among the records, but no build can read it there.
        is_known = bool((found := session.casebook.find(case.id)) and found.heading.digest)
        saver = Saver(
            save_in, session.options, case, rubric, notice, public=public, is_in_casebook=is_known
        )

    def results() -> Iterator[Result]:
        graded = grade_files(session, rubric, files)
        for name, (result, source) in zip(names, graded, strict=True):
            if saver:
                saver.save(result, source, name)
            yield result

    if report.format == "csv":
        ids_repeat = len({Path(file).stem for file in files}) < len(files)
        shown = names if ids_repeat else ()
        shared.emit(csv_report(results(), report.tally, rubric.check_names, shown))
    elif report.format == "json":
        shared.emit(json_report(results(), report.tally, grades=True))
    else:
        shared.emit(text_report(results(), report.tally, "file"))
    if saver:
        say(f"{count(saver.saved, saver.visibility + ' submission')} saved in {saver.folder}")


def _grade_samples(session: Session, file: Path, board: Scoreboard, report: _Report) -> None:
    with grading_samples(session, file) as graded:
        shared.emit(_SAMPLES_REPORTS[report.format](graded, report.tally, board))
    if report.format == "csv":  # a spreadsheet has no place for them
        say("".join(score_table(board, categories=False)).strip("\n"))
    cases = sum(listing.heading.kind == "case" for listing in session.casebook.listings)
    for notice in score_notices(board, report.tally.statuses["invalid"], cases):
        say(safe_line(notice))  # the cap on notices about records must not hide these
