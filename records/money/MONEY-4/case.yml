id: MONEY-4
title: A fund that ends where it began reports 25% a year
category: Money
abstract: Up 100% and then down 50% is no gain at all, yet the average of the two is 25%.
contract: >-
  Given one or more yearly returns, as fractions no lower than -1, find the constant yearly return
  that would end at the same balance.
root_cause: >-
  Returns multiply, and the arithmetic mean adds them. It overstates the growth whenever the years
  differ.
failed_approach: >-
  Compound the returns into a total, then divide by the number of years. That mends the round
  trip, but it counts growth on earlier growth as a higher rate: a steady 10% becomes 11.03%.
repair: >-
  Compound the returns, then take the root for the number of years. This is the geometric mean.
relevance: The same holds for any rates that compound, such as inflation or growth in traffic.
method: >-
  A constructed example. The balances have exact roots, and results are compared with a tolerance
  because they are floats.
limitations: It ignores money paid in or taken out along the way.
provenance: {created_by: Faultbook, license: MIT}

entry: yearly_return
checks:
  - {name: a single year, input: [0.07], expected: 0.07, tolerance: 1e-9}
  - {name: a steady ten percent, input: [0.1, 0.1, 0.1], expected: 0.1, tolerance: 1e-9}
  - {name: doubles and then halves, input: [1.0, -0.5], expected: 0, tolerance: 1e-9}
  - {name: all the gain in one year, input: [0.44, 0], expected: 0.2, tolerance: 1e-9}
  - {name: all the loss in one year, input: [0, -0.19], expected: -0.1, tolerance: 1e-9}
  - {name: everything is lost, input: [0.5, -1], expected: -1, tolerance: 1e-9}
