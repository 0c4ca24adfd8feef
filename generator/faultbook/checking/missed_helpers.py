"""Find out whether a case's verdicts hang on a file that was passed over as clutter.

Code can miss a file without a word, as after `os.path.exists(".env")`. So the case runs again with
those files beside it. Only the names of files come out of that run: their content is private.
"""

import base64
from collections.abc import Mapping
from pathlib import PurePosixPath

import msgspec

from faultbook.base.text import clip
from faultbook.checking.accidents import AccidentError
from faultbook.checking.workbench import Workbench
from faultbook.evidence.model import Outcome
from faultbook.records.model import BinaryFile, Case
from faultbook.records.problems import Problem

_MAX_TRIED_ALONE = 8


def missed_helpers(
    bench: Workbench, case: Case, outcomes: Mapping[str, Outcome], passed_over: Mapping[str, bytes]
) -> list[Problem]:
    """Name the files whose presence changes what a version does, if any do."""

    def changed_role(files: Mapping[str, bytes]) -> str | None:
        more = {name: BinaryFile(base64.b64encode(data).decode()) for name, data in files.items()}
        beside = bench.runnable(msgspec.structs.replace(case, files={**(case.files or {}), **more}))
        for role, outcome in beside.run_versions(bench.runner_for(beside.needs)).items():
            if outcome.is_accident:
                raise AccidentError(role)
            if _gist(outcome, files) != _gist(outcomes[role], files):
                return role
        return None

    if not passed_over or any(outcome.is_accident for outcome in outcomes.values()):
        return []
    names = list(passed_over)
    try:
        if not (role := changed_role(passed_over)):
            return []
        if 1 < len(names) <= _MAX_TRIED_ALONE:
            names = [name for name in names if changed_role({name: passed_over[name]})] or names
    except AccidentError as error:  # its own message could quote a private file
        cause = "the machine's load or the sandbox spoilt that run"
        return [Problem(f"{error} could not be tried beside its folder's clutter: {cause}")]
    listed = clip(", ".join(f"`{name}`" for name in names), 300)
    return [
        Problem(
            f"{role} runs differently beside {listed}, which was passed over as clutter. "
            "List it under `include:` in case.yml, or remove it."
        )
    ]


def _gist(outcome: Outcome, files: Mapping[str, bytes]) -> list[object]:
    """Reduce an outcome to its verdicts and its complaints about the files.

    Values are left out, since they may hold the time or a random number.
    """
    names = [PurePosixPath(name).name for name in files]
    return [
        bool(outcome.fault),
        *(
            (seen.passed, [name in str(seen.actual) for name in names if not seen.passed])
            for seen in outcome.observations
        ),
    ]
