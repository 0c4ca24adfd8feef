id: TIME-2
title: A daily 09:00 job runs at 10:00 all summer
category: Dates and times
abstract: Adding a day to a UTC time adds 24 hours, and two local days a year are not 24 hours long.
contract: >-
  Yield the first `count` runs of a daily job, each at the same Central European wall-clock time as
  the first. On the day that skips this time, run an hour later by the clock. On the day that
  repeats it, run at its first occurrence.
root_cause: The schedule advances in UTC, so it keeps its UTC hour when daylight saving begins.
failed_approach: >-
  Convert the last run to local time and add a day there. That mends 09:00. But a 02:30 job has to
  run at 03:30 on the day that skips 02:30, and every later run inherits that time.
repair: Count whole days from the first local time, and convert each result to UTC by itself.
relevance: >-
  Storing UTC is right for what has happened. A recurring plan needs its local time and its zone.
method: A constructed example, set around 30 March and 26 October 2025.
limitations: >-
  `zones.py` stands in for `ZoneInfo("Europe/Berlin")`, so that the case needs no time zone
  database.
family: clock-change
variant: 2
variant_policy: >-
  The variants cross the same two clock changes. One needs elapsed time, one wall time.
evaluation_group: wall-time-and-elapsed-time
provenance: {created_by: Faultbook, license: MIT}

entry: daily_runs
checks:
  - name: two days in winter
    args: ["2025-01-31 09:00", 2]
    expected: ["2025-01-31 09:00+01:00", "2025-02-01 09:00+01:00"]
  - name: the clocks go forward
    args: ["2025-03-29 09:00", 2]
    expected: ["2025-03-29 09:00+01:00", "2025-03-30 09:00+02:00"]
  - name: the clocks go back
    args: ["2025-10-25 09:00", 2]
    expected: ["2025-10-25 09:00+02:00", "2025-10-26 09:00+01:00"]
  - name: a time that is skipped once
    args: ["2025-03-29 02:30", 3]
    expected: ["2025-03-29 02:30+01:00", "2025-03-30 03:30+02:00", "2025-03-31 02:30+02:00"]
  - name: a time that occurs twice
    args: ["2025-10-25 02:30", 3]
    expected: ["2025-10-25 02:30+02:00", "2025-10-26 02:30+02:00", "2025-10-27 02:30+01:00"]
  - {name: no runs, args: ["2025-01-31 09:00", 0], expected: []}
