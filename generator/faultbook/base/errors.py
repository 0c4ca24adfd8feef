class FaultbookError(Exception):
    """A mistake of the user's or a lack of the machine's: shown as one line, with no traceback."""


class UngradableError(FaultbookError):
    """Says why no solution can be graded against a case."""
