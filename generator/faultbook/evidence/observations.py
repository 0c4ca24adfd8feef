"""What one check asks, and what it observed.

The playground runs this module in the browser, so it needs only the standard library.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from faultbook.base import values
from faultbook.base.values import Value

if TYPE_CHECKING:
    from faultbook.execution.jobs import Accident

# What a check can observe instead of a value.
RAISED = "raised"
STOPPED = "stopped"
# A patch may face thousands, so they are one check. Saved submissions know it by this name.
NEIGHBOURS = "the tests that passed before the fix and after it"


@dataclass(frozen=True)
class Question:
    """What a check asks of the code: arguments for its entry, or statements."""

    entry: str
    args: list[Value] | None = None
    kwargs: dict[str, Value] = field(default_factory=dict)
    code: str | None = None


@dataclass(frozen=True)
class TestDetails:
    """What is known of a check that is a pytest test."""

    path: str  # of the file that defines it
    line: int | None
    failed_at: str | None  # the path and line in that file at which it failed
    sides: tuple[str, str, str] | None  # of a failed comparison: left, operator and right
    output: str
    may_fail: bool = False  # whether it is marked `xfail`
    stand_in: str | None = None  # the id of a tree's own test, if that was run in its place


@dataclass(frozen=True)
class Observation:
    check: str
    actual: Value
    expected: Value
    passed: bool
    tolerance: float = 0
    stderr: str = ""  # of a call
    inputs_unchanged: bool | None = None
    wrong_kind: str | None = None  # why a value that is equal as data still fails
    test: TestDetails | None = None
    is_evidence: bool = True  # False for one that showed nothing, and is kept beside the others
    accidents: "tuple[Accident, ...]" = ()  # that touched it, harmless or not


def behaviour_of(observations: Iterable[Observation]) -> list[Value]:
    """List what each check saw, less an exception's message, which is only wording.

    A test's failed assertion keeps its message, since that has the values.
    """
    return [
        values.tagged(RAISED, seen.actual["value"].partition(":")[0])
        if values.tag_of(seen.actual) == RAISED
        and not (seen.test and seen.actual["value"].startswith("AssertionError"))
        else [values.comparable(seen.actual), seen.wrong_kind]
        for seen in observations
    ]


def is_failed_assertion(seen: Observation) -> bool:
    """Tell whether a test came to say that a value is wrong."""
    is_raised = bool(seen.test) and values.tag_of(seen.actual) == RAISED
    return is_raised and seen.actual["value"].partition(":")[0] in ("AssertionError", "Failed")


def unobserved(
    check: Observation, reason: str, accidents: "Sequence[Accident]" = ()
) -> Observation:
    """Stand in for a check that showed nothing. `reason` follows the version's name."""
    test = check.test and TestDetails(check.test.path, check.test.line, None, None, "")
    actual = values.tagged(STOPPED, reason)
    return Observation(
        check.check,
        actual,
        check.expected,
        False,
        test=test,
        is_evidence=False,
        accidents=tuple(accidents),
    )
