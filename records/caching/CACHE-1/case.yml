id: CACHE-1
title: Empty results are fetched again on every request
category: Caching
abstract: The cache stores zeros, empty lists and `None`, and then takes each of them for a miss.
contract: Wrap `load` so that it runs once for each key, whatever it returns.
root_cause: "`if not cache.get(key)` asks whether the value is truthy, not whether it is there."
failed_approach: >-
  Test for `is None`. Zeros and empty lists are now cached. But `None` is the usual answer for a row
  that does not exist, so every request for a missing row still reaches the database.
repair: Ask whether the key is in the cache.
relevance: Every answer is correct, so the bug shows only as load.
method: A constructed example. The checks count the calls that get past the cache.
limitations: The cache never expires or evicts an entry.
evaluation_group: none-as-a-signal
provenance: {created_by: Faultbook, license: MIT}

entry: cached
setup: |
  from unittest.mock import Mock

  def loads_for_three_requests(value):
      load = Mock(return_value=value)
      get = cached(load)
      for _ in range(3):
          get("key")
      return load.call_count
checks:
  - name: each key has its own value
    call: |
      get = cached(str.upper)
      [get("a"), get("b"), get("a")]
    expected: [A, B, A]
  - {name: an ordinary value is loaded once, call: loads_for_three_requests(42), expected: 1}
  - {name: zero is loaded once, call: loads_for_three_requests(0), expected: 1}
  - {name: an empty list is loaded once, call: "loads_for_three_requests([])", expected: 1}
  - {name: a missing row is loaded once, call: loads_for_three_requests(None), expected: 1}
