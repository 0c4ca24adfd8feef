id: TIME-3
title: A subscription from 31 January renews on the 28th for ever
category: Dates and times
abstract: February shortens one billing date, and every later date is worked out from that one.
contract: >-
  Yield the next `count` monthly renewals after a start date. Each falls on the start's day of the
  month, or on the last day of a month that is too short.
root_cause: >-
  Each renewal takes its day from the one before. Once the 31st has been cut to the 28th, nothing
  remembers the 31st.
failed_approach: >-
  Keep a renewal on the last day of the month if the one before was. That mends the 31st, but a
  start on 30 January also passes through 28 February and now jumps to 31 March. So does a start on
  28 February, which used to be right.
repair: Take the day from the start date every time. Shorten the result, never the anchor.
relevance: >-
  Adding one month twice is not the same as adding two months, in any library that clamps the day.
method: A constructed example, with starts on both sides of February's last day.
provenance: {created_by: Faultbook, license: MIT}

entry: renewals
checks:
  - {name: the middle of the month, args: [2025-01-15, 2], expected: [2025-02-15, 2025-03-15]}
  - name: starts on the 31st
    args: [2025-01-31, 3]
    expected: [2025-02-28, 2025-03-31, 2025-04-30]
  - {name: starts on the 30th, args: [2025-01-30, 2], expected: [2025-02-28, 2025-03-30]}
  - {name: starts on 28 February, args: [2025-02-28, 2], expected: [2025-03-28, 2025-04-28]}
  - {name: a leap year, args: [2024-01-31, 1], expected: [2024-02-29]}
  - {name: into a new year, args: [2025-11-01, 2], expected: [2025-12-01, 2026-01-01]}
