id: PAGE-1
title: Rows with the same timestamp vanish between pages
category: Pagination
abstract: When a page ends in a run of equal timestamps, the rest of the run is never shown.
contract: >-
  Rows are `[time, id]`, with unique ids, and are listed by time and then by id. Return the `size`
  rows that follow `last`, the final row of the previous page, or the first rows if it is `None`.
root_cause: >-
  The cursor is the time alone, which is not unique. Asking for later times skips the rows that tie
  with the last one shown.
failed_approach: >-
  Ask for `time >= last_time and id > last_id`. That finds the ties, but it applies the id test to
  later rows too. Any later row with a lower id is lost, which happens whenever ids and times are
  not in the same order.
repair: >-
  Compare the whole sort key, so that the id only breaks ties. In SQL this is
  `WHERE (time, id) > (?, ?)`.
relevance: A batch insert often gives all of its rows one timestamp.
method: A constructed example. A list stands in for the table.
provenance: {created_by: Faultbook, license: MIT}

entry: next_page
checks:
  - name: the first page
    args: [[["09:05", 2], ["09:00", 1], ["09:10", 3]], null, 2]
    expected: [["09:00", 1], ["09:05", 2]]
  - name: every time is different
    args: [[["09:00", 1], ["09:05", 2], ["09:10", 3]], ["09:00", 1], 2]
    expected: [["09:05", 2], ["09:10", 3]]
  - name: the previous page ended in a tie
    args: [[["09:00", 1], ["09:00", 2], ["09:00", 3], ["09:05", 4]], ["09:00", 2], 2]
    expected: [["09:00", 3], ["09:05", 4]]
  - name: a later row has a lower id
    args: [[["09:00", 7], ["09:05", 2], ["09:10", 8]], ["09:00", 7], 2]
    expected: [["09:05", 2], ["09:10", 8]]
  - name: the cursor's row was deleted
    args: [[["09:00", 1], ["09:00", 3]], ["09:00", 2], 2]
    expected: [["09:00", 3]]
  - name: after the last row
    args: [[["09:00", 1], ["09:05", 2]], ["09:05", 2], 2]
    expected: []
