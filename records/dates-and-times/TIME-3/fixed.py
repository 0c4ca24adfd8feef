from calendar import monthrange
from datetime import date


def renewals(started, count):
    """Yield the dates on which a monthly subscription renews."""
    due = start = date.fromisoformat(started)
    for _ in range(count):
        year, month = (due.year + 1, 1) if due.month == 12 else (due.year, due.month + 1)
        _, last_day = monthrange(year, month)
        due = date(year, month, min(start.day, last_day))
        yield due
