"""Fixes over time, in as many periods as a phone has room for."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

_MAX_PERIODS = 12
_MONTHS = {1: "month", 3: "quarter", 6: "half year", 12: "year"}


class Period(NamedTuple):
    name: str  # in full
    short: str
    year: str  # if it is the first of one
    fixes: int


def fixes_over_time(times: Sequence[datetime]) -> tuple[str, list[Period]]:
    """Count the fixes by the shortest period that fits, and name that period."""
    if not (months := [time.year * 12 + time.month - 1 for time in times]):
        return "", []
    first, last = min(months), max(months)
    lengths = (*_MONTHS, *range(24, 12 * 100, 12))
    length = next(n for n in lengths if last // n - first // n < _MAX_PERIODS)
    counts = Counter(month // length for month in months)
    numbers = range(first // length, last // length + 1)
    periods = [_period(n * length, length, n == numbers[0], counts[n]) for n in numbers]
    return _MONTHS.get(length, f"{length // 12} years"), periods


def _period(start: int, length: int, is_first: bool, fixes: int) -> Period:
    year, month = divmod(start, 12)
    if length >= 12:
        name = f"{year} to {year + length // 12 - 1}" if length > 12 else str(year)
        return Period(name, f"\u2019{year % 100:02}", "", fixes)
    short = {3: f"Q{month // 3 + 1}", 6: f"H{month // 6 + 1}"}.get(length)
    short = short or f"{date(year, month + 1, 1):%b}"
    return Period(f"{short} {year}", short, str(year) if is_first or not month else "", fixes)
