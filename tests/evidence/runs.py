"""Runs as the runner gives them, for the rules that judge them."""

import json

from faultbook.execution.jobs import Run
from faultbook.harnesses.program.output import program_outcome


def run(stdout="", exit_code=0, **fields):
    usual = {"stderr": "", "answer": "", "elapsed_ms": 1.0, "limit": None, "timeout": 5}
    origin = {"day": "2026-01-31", "python": "3.11", "isolation": "none"}
    return Run(stdout=stdout, exit_code=exit_code, **origin, **usual | fields)


def report(*actuals, expected=1):
    seen = [
        {
            "check": f"c{number}",
            "actual": actual,
            "expected": expected,
            "passed": actual == expected,
        }
        for number, actual in enumerate(actuals, 1)
    ]
    return {"observations": seen, "passed": all(each["passed"] for each in seen)}


def outcome(*actuals, expected=1):
    """Of a program that saw these values, and expected 1 each time."""
    printed = report(*actuals, expected=expected)
    return program_outcome(run(json.dumps(printed), int(not printed["passed"])))


def answered(answer, **fields):
    return run(answer=f'{{"loaded": true}}\n{json.dumps(answer)}\n', **fields)
