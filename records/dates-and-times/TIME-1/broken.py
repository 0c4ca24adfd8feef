from datetime import datetime, timedelta


def parse(text):
    return datetime.fromisoformat(text)


def minutes_worked(start, end):
    """Return the length of a shift, given in local time."""
    return (parse(end) - parse(start)) // timedelta(minutes=1)
