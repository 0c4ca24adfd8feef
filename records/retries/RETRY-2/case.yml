id: RETRY-2
title: A reconnect loop crashes after a long outage
category: Retries
abstract: The delay is capped at a minute, but the number behind it doubles until it overflows.
contract: >-
  Return the seconds to wait before a retry: `base` for retry 0, doubling each time, and never more
  than `cap`. `base` is at least a millisecond, and there is no limit on the number of retries.
root_cause: >-
  The cap is applied after the multiplication. `2**1024` is a fine integer but too large for a
  float, so multiplying it by `0.5` raises `OverflowError`. At one retry a minute, that takes about
  17 hours.
failed_approach: >-
  Stop the exponent at 10. Nothing overflows, but this is a second, hidden cap of 1,024 times
  `base`. A client that starts at 10 ms never waits much more than ten seconds, whatever `cap` says.
repair: Treat an overflow as what it is, a delay above the cap.
relevance: The code that waits out an outage dies in the longest ones, which no test sits through.
method: A constructed example. It computes the delays and does not wait for them.
limitations: A real client should add jitter, so that many clients do not retry in step.
provenance: {created_by: Faultbook, license: MIT}

entry: backoff
checks:
  - {name: the first retry, args: [0, 0.5, 60], expected: 0.5}
  - {name: the last delay under the cap, args: [6, 0.5, 60], expected: 32}
  - {name: the first delay at the cap, args: [7, 0.5, 60], expected: 60}
  - {name: retry 1023, args: [1023, 0.5, 60], expected: 60}
  - {name: retry 1024, args: [1024, 0.5, 60], expected: 60}
  - {name: a small base keeps doubling, args: [12, 0.01, 60], expected: 40.96, tolerance: 1e-9}
  - {name: a small base reaches the cap, args: [13, 0.01, 60], expected: 60}
