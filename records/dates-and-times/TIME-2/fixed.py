from datetime import UTC, datetime, timedelta

from zones import CENTRAL_EUROPE


def daily_runs(first, count):
    """Yield the times at which a daily job is due, as a local clock shows them."""
    start = datetime.fromisoformat(first).replace(tzinfo=CENTRAL_EUROPE)
    for day in range(count):
        due = (start + timedelta(days=day)).astimezone(UTC)
        yield due.astimezone(CENTRAL_EUROPE).isoformat(" ", "minutes")
