"""Results in which every text that a record or its code controls is hostile."""

import msgspec

from faultbook.evidence.model import Evidence, Result, Strength, Survivor
from faultbook.evidence.observations import Observation, Question
from faultbook.records.problems import Problem
from tests.evidence.runs import outcome

HOSTILE = "::stop-commands::x\n::error::y\r\x1b[2J\x9b\x00\u202e\u2028##[group]##vso[z]</a>]]>&%0A,"


def result(status="verified", message="a problem", name="A", **evidence):
    problems = [] if status in ("verified", "withdrawn", "passed") else [Problem(message, 3)]
    return Result(
        name, "case", f"records/{name}.json", None, Evidence(status, problems, **evidence)
    )


def hostile(status):
    text = HOSTILE + "\ud800"
    seen = Observation(text, HOSTILE, {HOSTILE: 1}, False, stderr=HOSTILE)
    failed = msgspec.structs.replace(outcome(0), observations=[seen], stdout=HOSTILE)
    crashed = msgspec.structs.replace(outcome(), fault=text, stderr=HOSTILE)
    return result(
        status,
        message=text,
        name=text,
        outcomes={"broken": crashed, "fixed": failed, "submission": failed},
        questions=[Question("solve", code=HOSTILE)],
        strength=Strength(1, [Survivor(1, HOSTILE, HOSTILE, True)]),
    )


def obeyed(report):
    """The lines on which a terminal or a CI runner would act."""
    return [
        line
        for line in report.split("\n")
        if not line.isprintable()
        or line.lstrip().startswith("::")
        or "##[" in line
        or "##vso[" in line
    ]
