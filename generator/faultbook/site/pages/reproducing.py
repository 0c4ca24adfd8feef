"""The commands at the foot of a record's page: with git and pytest if they can do, or with ours."""

import json
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from faultbook.checking.examining import CheckedRecord
from faultbook.harnesses.tests.harness import TestHarness
from faultbook.records.model import Case
from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.history import History
from faultbook.site import urls
from faultbook.site.origin import public_url
from faultbook.site.pages.commands import Fetch, GitSession, Line, cloning, minor_of

_CONFIG = "reproduce.yml"
_OF_A_REPOSITORY = ("install", "import_from", "test_paths", "pytest_args")


class Session(NamedTuple):
    lines: list[Line]
    needs_faultbook: bool


def case_session(checked: CheckedRecord, case: Case) -> Session:
    url, folder = urls.case_url(case.id), case.id.lower()
    if (git := _with_git(checked)) and (lines := git.of_case(url)):
        return Session(_masked(checked, lines), needs_faultbook=False)
    lines, flag = _setting_up(checked)
    lines += [Fetch(f"{url}record.json"), f"faultbook check{flag} record.json"]
    if not case.repo:
        lines += [
            f"faultbook unpack record.json {folder}",
            "",
            f"# Edit {folder}/broken.py, and then:",
        ]
        lines += [f"faultbook grade{flag} record.json {folder}/broken.py"]
    return Session(lines, needs_faultbook=True)


def submission_session(
    checked: CheckedRecord, url: str, folder: str, *, stands_alone: bool
) -> Session:
    """`stands_alone` is whether its download has its checks, or needs its case's beside it."""
    case_url = urls.case_url(checked.case.id) if checked.case else ""
    if (
        checked.solution
        and (git := _with_git(checked))
        and (lines := git.of_solution(url, case_url))
    ):
        return Session(_masked(checked, lines), needs_faultbook=False)
    lines, flag = _setting_up(checked)
    lines += [Fetch(f"{url}record.json")]
    if case_url and not stands_alone:
        lines += [
            Fetch(f"{case_url}record.json", "case.json"),
            f"faultbook check{flag} case.json record.json",
        ]
    else:
        lines += [f"faultbook check{flag} record.json"]
    return Session([*lines, f"faultbook unpack record.json {folder}"], needs_faultbook=True)


def _with_git(checked: CheckedRecord) -> GitSession | None:
    runnable, installed, around = checked.runnable, checked.installed, checked.surroundings
    tests = runnable and runnable.harness(TestHarness)
    if not (checked.history and installed and around and tests):
        return None
    outcomes = checked.known | checked.result.evidence.outcomes
    return GitSession(
        checked.history, outcomes, tests.arguments, checked.packages, installed, around
    )


def _setting_up(checked: CheckedRecord) -> tuple[list[Line], str]:
    """Install Faultbook and what the record ran with. Gives the flag that its commands need."""
    lines: list[Line] = [f"pip install '{origin}'" for origin in filter(None, [public_url()])]
    history, named = checked.history, checked.runnable and checked.runnable.environment
    if not (history or named):
        if checked.packages:
            lines.append(shlex.join(["pip", "install", *checked.packages]))
        return lines, ""
    name = named or "as-run"
    options: dict[str, object] = {"environments": {name: _environment(checked)}}
    if history:
        lines.append(cloning(history))
        options["repos"] = {history.repository.name: _repository(history) | {"environment": name}}
    config = json.dumps({"site_name": "Casebook", "plugins": [{"faultbook": options}]})
    lines += [f"printf '%s\\n' {shlex.quote(config)} > {_CONFIG}", *_left_to_the_reader(checked)]
    return _masked(checked, lines), f" -f {_CONFIG}"


def _environment(checked: CheckedRecord) -> dict[str, object]:
    if not (checked.installed and checked.surroundings and checked.runnable):
        return {}
    python = {"python": minor_of(checked.installed.version)}
    if checked.runnable.needs.fix and not checked.runnable.environment:
        return {**python}  # each version declares the rest
    return {**python, "requirements": checked.packages, "loopback": checked.surroundings.loopback}


def _repository(history: History) -> dict[str, object]:
    repository = history.as_configured
    entry = {key: getattr(repository, key) for key in _OF_A_REPOSITORY}
    entry["files"] = {path: text for path, text in repository.files if not is_secret_file(path)}
    entry = {key: value for key, value in entry.items() if value}
    return {
        "path": f"{repository.name}/{history.prefix}",
        **entry,
        "watch": False,
        "releases": False,
    }


def _left_to_the_reader(checked: CheckedRecord) -> Iterator[str]:
    """Name what is not published, since its value may be a secret."""
    if around := checked.surroundings:
        yield from (f"# Add {name} to its `services`." for name in around.services)
        yield from (f"# Add {name} to its `variables`." for name, _ in around.variables)


def _masked(checked: CheckedRecord, lines: list[Line]) -> list[Line]:
    return [checked.secrets.mask_source(x) if isinstance(x, str) else x for x in lines]
