id: MONEY-2
title: Line discounts do not add up to the order's discount
category: Money
abstract: A discount of 2.00, spread over three equal lines, comes to 2.01.
contract: >-
  Spread a discount over an order's lines in proportion to their prices, all in cents. Each line
  gets its exact share rounded down. The cents left over go, one each, to the lines that lost the
  largest fractions, and to the earlier line in a tie. At least one price is above zero.
root_cause: Each line is rounded by itself, and nothing makes the rounding errors cancel.
failed_approach: >-
  Let the last line absorb the difference. The sum is always right, but the correction lands on
  whichever line happens to be last. A free gift there gets a discount of minus one cent.
repair: >-
  Use the largest remainder method: round every share down, then give the missing cents to the
  lines that were closest to the next cent.
relevance: >-
  Refunds and tax are worked out by the line, so a misplaced cent shows when an item is returned.
method: A constructed example. The expected parts follow from the exact fractions.
family: splitting-a-total
variant: 2
variant_policy: Each variant divides whole cents by another rule, and the parts must add up.
evaluation_group: rounding-remainders
provenance: {created_by: Faultbook, license: MIT}

entry: spread_discount
checks:
  - {name: exact shares, args: [300, [1000, 2000]], expected: [100, 200]}
  - {name: the largest fraction gets the cent, args: [100, [100, 200, 400]], expected: [14, 29, 57]}
  - {name: every line would round up, args: [200, [500, 500, 500]], expected: [67, 67, 66]}
  - {name: every line would round down, args: [100, [500, 500, 500]], expected: [34, 33, 33]}
  - {name: a free gift comes last, args: [200, [500, 500, 500, 0]], expected: [67, 67, 66, 0]}
  - {name: no discount, args: [0, [700, 300]], expected: [0, 0]}
