from calendar import monthrange
from datetime import date


def renewals(started, count):
    """Yield the dates on which a monthly subscription renews."""
    due = date.fromisoformat(started)
    for _ in range(count):
        year, month = (due.year + 1, 1) if due.month == 12 else (due.year, due.month + 1)
        _, last_day = monthrange(year, month)
        at_month_end = due.day == monthrange(due.year, due.month)[1]
        due = date(year, month, last_day if at_month_end else min(due.day, last_day))
        yield due
