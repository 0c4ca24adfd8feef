id: TIME-1
title: A night shift is paid an hour short when the clocks go back
category: Dates and times
abstract: From 22:00 to 06:00 is eight hours on most nights, nine on one and seven on another.
contract: >-
  Return the whole minutes that really passed between two local times in Central Europe. A time
  that occurs twice means its first occurrence.
root_cause: >-
  Subtracting naive datetimes compares two clock faces, and daylight saving moved the clock in
  between.
failed_approach: >-
  Attach the time zone to both. It looks right and changes nothing: when two datetimes share one
  `tzinfo` object, Python ignores it and subtracts the wall-clock times. `ZoneInfo` caches its
  instances, so it behaves the same way.
repair: Convert both times to UTC, then subtract.
relevance: Payroll, parking and metered billing all turn two local times into a duration.
method: A constructed example, set on the nights of 30 March and 26 October 2025.
limitations: >-
  `zones.py` stands in for `ZoneInfo("Europe/Berlin")`, so that the case needs no time zone
  database. Local text cannot name the second 02:30 of the autumn night; store UTC for that.
family: clock-change
variant: 1
variant_policy: >-
  The variants cross the same two clock changes. One needs elapsed time, one wall time.
evaluation_group: wall-time-and-elapsed-time
provenance: {created_by: Faultbook, license: MIT}

entry: minutes_worked
checks:
  - {name: an ordinary night, args: ["2025-01-11 22:00", "2025-01-12 06:00"], expected: 480}
  - {name: the clocks go back, args: ["2025-10-25 22:00", "2025-10-26 06:00"], expected: 540}
  - {name: the clocks go forward, args: ["2025-03-29 22:00", "2025-03-30 06:00"], expected: 420}
  - {name: ends just before the jump, args: ["2025-03-29 22:00", "2025-03-30 01:59"], expected: 239}
  - {name: the minute of the jump, args: ["2025-03-30 01:59", "2025-03-30 03:00"], expected: 1}
  - {name: ends in the repeated hour, args: ["2025-10-25 22:00", "2025-10-26 02:30"], expected: 270}
  - {name: a minute and a half, args: ["2025-01-11 22:00:00", "2025-01-11 22:01:30"], expected: 1}
