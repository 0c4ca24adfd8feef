"""Judging whether a tree's code or its environment keeps a check from telling."""

import sys

from faultbook.checking.probes.controls import Controls
from faultbook.evidence.observations import is_failed_assertion
from faultbook.evidence.presence import FIXED_FAILS_TOO, Cause, Reading
from faultbook.harnesses.tests.missing_names import lacks_a_package, modules_named_in


def cause_of(controls: Controls, reading: Reading) -> Cause:
    if reading.remark:
        return "environment" if reading.remark == FIXED_FAILS_TOO else "code"
    if modules := modules_named_in(failure := str(reading.seen.actual)):
        if modules <= sys.stdlib_module_names:
            return "python"
        is_own = modules <= {*controls.history.own_packages}
        # If a whole package of its own is missing, it may only lie in another folder.
        return "code" if is_own and not lacks_a_package(failure) else "environment"
    if not reading.seen.is_evidence:
        return "environment"
    is_judged = is_failed_assertion(reading.seen) or controls.lacks_a_name(reading.seen)
    return "code" if is_judged else "code or packages"
