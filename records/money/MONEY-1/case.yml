id: MONEY-1
title: Splitting a bill loses a cent
category: Money
abstract: Three people split 10.00 and pay 3.33 each. Nobody pays the last cent.
contract: >-
  Split a bill in cents between one or more people. The shares add up to the bill and differ by at
  most one cent. Larger shares come first.
root_cause: Integer division drops the remainder, so `1000 // 3` three times over is 999.
failed_approach: >-
  Give the whole remainder to the first person. The total is now right, but with six people one of
  them pays four cents more than the rest.
repair: Hand out the remainder one cent at a time.
relevance: Instalments, shared fares and payouts all divide a total that must still add up.
method: A constructed example, with bills that leave none, one and several cents over.
family: splitting-a-total
variant: 1
variant_policy: Each variant divides whole cents by another rule, and the parts must add up.
evaluation_group: rounding-remainders
provenance: {created_by: Faultbook, license: MIT}

checks:
  - {name: divides evenly, args: [900, 3], expected: [300, 300, 300]}
  - {name: one cent left over, args: [1000, 3], expected: [334, 333, 333]}
  - {name: four cents left over, args: [1000, 6], expected: [167, 167, 167, 167, 166, 166]}
  - {name: fewer cents than people, args: [2, 3], expected: [1, 1, 0]}
  - {name: one person, args: [1000, 1], expected: [1000]}
