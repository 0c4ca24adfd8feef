id: MONEY-3
title: A price of 19.99 is charged as 19.98
category: Money
abstract: Converting a price to cents through a float comes out one cent short, for some prices.
contract: >-
  Convert a decimal string to whole cents. Round to the nearest cent, and an exact half cent away
  from zero.
root_cause: >-
  No float equals 19.99. The nearest one, times 100, is `1998.9999999999998`, and `int()` cuts off
  the fraction.
failed_approach: >-
  Use `round()`. That mends ordinary prices with two decimals, but half cents go wrong in two ways:
  `round(12.5)` is 12, because ties go to the even number, and `1.005 * 100` is just under 100.5,
  so it is not a tie at all.
repair: Parse the text as a `Decimal`, which holds it exactly, and name the rounding rule.
relevance: Payment APIs take whole cents, while forms, feeds and tax tables supply decimal text.
method: A constructed example, with prices that a float holds exactly and prices that it cannot.
limitations: It assumes a currency with two decimal places. Some have none, and some have three.
provenance: {created_by: Faultbook, license: MIT}

entry: to_cents
checks:
  - {name: a price that a float holds exactly, input: "12.50", expected: 1250}
  - {name: a price that a float cannot hold, input: "19.99", expected: 1999}
  - {name: a refund, input: "-19.99", expected: -1999}
  - {name: just under half a cent, input: "0.1249", expected: 12}
  - {name: exactly half a cent, input: "0.125", expected: 13}
  - {name: half a cent that a float stores as less, input: "1.005", expected: 101}
  - {name: half a cent of a refund, input: "-0.125", expected: -13}
