id: DATA-3
title: A clean-up leaves every second expired entry behind
category: Collections
abstract: Removing from a list while looping over it skips the item after each one removed.
contract: >-
  Remove every deadline at or before `now` from the list, in place, and return the list. The others
  keep their order.
root_cause: >-
  A loop over a list goes by position. Removing an item moves the next one into the position that
  the loop has just dealt with, so it is never looked at.
failed_approach: >-
  Replace the loop with a comprehension. The returned list is right, but the assignment only rebinds
  the local name. The caller's list is no longer cleaned at all.
repair: Assign the comprehension to `deadlines[:]`, which replaces the contents of the same list.
relevance: A dictionary raises an error when it shrinks during a loop. A list says nothing.
method: A constructed example. Times are plain numbers, and the present is an argument.
evaluation_group: shared-mutable-state
provenance: {created_by: Faultbook, license: MIT}

entry: drop_expired
checks:
  - {name: nothing has expired, args: [[30, 11], 10], expected: [30, 11]}
  - {name: expires at this very moment, args: [[10, 11], 10], expected: [11]}
  - {name: expired entries lie apart, args: [[1, 30, 2, 20], 10], expected: [30, 20]}
  - {name: two expired entries in a row, args: [[1, 2, 30], 10], expected: [30]}
  - {name: everything has expired, args: [[1, 2, 3, 4], 10], expected: []}
  - name: the caller's list is cleaned
    call: |
      deadlines = [1, 30]
      drop_expired(deadlines, 10)
      deadlines
    expected: [30]
