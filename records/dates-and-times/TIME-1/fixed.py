from datetime import UTC, datetime, timedelta

from zones import CENTRAL_EUROPE


def parse(text):
    return datetime.fromisoformat(text).replace(tzinfo=CENTRAL_EUROPE).astimezone(UTC)


def minutes_worked(start, end):
    """Return the length of a shift, given in local time."""
    return (parse(end) - parse(start)) // timedelta(minutes=1)
