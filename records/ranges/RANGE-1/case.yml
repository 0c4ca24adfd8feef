id: RANGE-1
title: Working out busy periods makes a meeting longer
category: Ranges
abstract: >-
  The merged periods are right, but computing them rewrites the calendar that they came from.
contract: >-
  Merge `[start, end]` meetings that overlap or touch into busy periods, in order of time. Leave the
  argument as it was.
root_cause: >-
  `sort()` reorders the caller's list. Worse, each period is one of the caller's own meetings, so
  extending the period extends the meeting.
failed_approach: >-
  Use `sorted()`, which returns a new list. The order survives, but the new list holds the same
  inner lists, and the first meeting of each period still grows.
repair: Sort into a new list, and start each period from a copy of its meeting.
relevance: A test that looks only at the return value passes all three versions.
method: A constructed example. Two checks look at the argument after the call.
evaluation_group: shared-mutable-state
provenance: {created_by: Faultbook, license: MIT}

entry: busy_periods
checks:
  - name: overlapping meetings
    input: [[13, 14], [9, 11], [10, 12]]
    expected: [[9, 12], [13, 14]]
  - {name: back-to-back meetings, input: [[9, 10], [10, 11]], expected: [[9, 11]]}
  - {name: one meeting inside another, input: [[9, 17], [12, 13]], expected: [[9, 17]]}
  - name: the last meeting lies inside the third
    input: [[7, 8], [9, 10], [13, 16], [14, 15]]
    expected: [[7, 8], [9, 10], [13, 16]]
  - {name: a free day, input: [], expected: []}
  - name: the caller's order survives
    call: |
      meetings = [[13, 14], [9, 10]]
      busy_periods(meetings)
      meetings
    expected: [[13, 14], [9, 10]]
  - name: the caller's meetings keep their length
    call: |
      meetings = [[9, 11], [10, 12]]
      busy_periods(meetings)
      meetings
    expected: [[9, 11], [10, 12]]
