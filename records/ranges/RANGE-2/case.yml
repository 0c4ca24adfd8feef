id: RANGE-2
title: A binary search hangs when two candidates are left
category: Ranges
abstract: The midpoint rounds down to the lower bound, and the range stops shrinking.
contract: >-
  A history has one or more passing builds, followed by any number of failing ones. Return the index
  of the last build that passes.
root_cause: >-
  When `high` is `low + 1`, the midpoint is `low`. That build passes, so `low = middle` changes
  nothing, and the loop goes round for ever.
failed_approach: >-
  Write `low = middle + 1`, as in the textbook search. The loop always ends, but it throws away a
  passing build that may be the last one, and then names a failing build.
repair: Round the midpoint up. A search that keeps `low = middle` needs a midpoint above `low`.
relevance: >-
  Every search for the last value that works has this shape. For a sorted list, use `bisect`.
method: >-
  A constructed example. The broken version really loops on one check, until the case's time limit
  of half a second stops it.
limitations: >-
  Many other histories hang too. The remaining checks use ones that do not, to show what the attempt
  breaks.
evaluation_group: off-by-one
provenance: {created_by: Faultbook, license: MIT}

entry: last_passing
timeout: 0.5
checks:
  - {name: a single build, input: [pass], expected: 0}
  - {name: only the first build passes, input: [pass, fail, fail], expected: 0}
  - {name: the middle build is the last to pass, input: [pass, pass, pass, fail, fail], expected: 2}
  - name: a late failure
    input: [pass, pass, pass, pass, pass, pass, fail, fail]
    expected: 5
  - {name: every build passes, input: [pass, pass, pass, pass], expected: 3}
