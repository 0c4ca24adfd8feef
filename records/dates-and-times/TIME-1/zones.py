"""Central European time, for machines without a time zone database."""

from datetime import datetime, timedelta, tzinfo

HOUR = timedelta(hours=1)


def last_sunday(year, month):
    day = datetime(year, month, 31)
    return day - timedelta(days=day.isoweekday() % 7)


def summer(year, hour):
    """Return the given hour of the days on which summer time starts and ends."""
    return last_sunday(year, 3) + hour * HOUR, last_sunday(year, 10) + hour * HOUR


class CentralEurope(tzinfo):
    """UTC+1, and UTC+2 from the last Sunday of March to the last Sunday of October."""

    def utcoffset(self, dt):
        return HOUR + self.dst(dt)

    def dst(self, dt):
        # Between 02:00 and 03:00, fold=0 means the offset from before the change.
        start, end = summer(dt.year, hour=2 if dt.fold else 3)
        return HOUR if start <= dt.replace(tzinfo=None) < end else timedelta()

    def tzname(self, dt):
        return "CEST" if self.dst(dt) else "CET"

    def fromutc(self, dt):
        start, end = summer(dt.year, hour=1)
        utc = dt.replace(tzinfo=None)
        if start <= utc < end:
            return dt + 2 * HOUR
        return (dt + HOUR).replace(fold=int(end <= utc < end + HOUR))


CENTRAL_EUROPE = CentralEurope()
