id: CACHE-2
title: An LRU cache evicts its busiest entry
category: Caching
abstract: Entries leave in the order in which they arrived, however often they are used.
contract: >-
  Hold at most `capacity` entries. When a new one does not fit, evict the one that was least
  recently read or written. `get` returns `None` for a key that is not there.
root_cause: >-
  An `OrderedDict` keeps the order of insertion, and nothing here changes it. The cache is first in,
  first out.
failed_approach: >-
  Move a key to the end when it is read. That misses writes: assigning to a key that exists keeps
  its old place, so a value that has just been updated can be the next to go.
repair: Move the key to the end on every read and every write.
relevance: The cache never returns a wrong value. It only has a worse hit rate than it should.
method: A constructed example, with a capacity of two so that a third key forces a choice.
provenance: {created_by: Faultbook, license: MIT}

entry: LRUCache
setup: |
  cache = LRUCache(capacity=2)
  cache.put("a", 1)
  cache.put("b", 2)
checks:
  - name: holds as many as its capacity
    call: '{key: cache.get(key) for key in "abc"}'
    expected: {a: 1, b: 2, c: null}
  - name: evicts the oldest unused entry
    call: |
      cache.put("c", 3)
      {key: cache.get(key) for key in "abc"}
    expected: {a: null, b: 2, c: 3}
  - name: a read keeps an entry
    call: |
      cache.get("a")
      cache.put("c", 3)
      {key: cache.get(key) for key in "abc"}
    expected: {a: 1, b: null, c: 3}
  - name: a write keeps an entry
    call: |
      cache.put("a", 10)
      cache.put("c", 3)
      {key: cache.get(key) for key in "abc"}
    expected: {a: 10, b: null, c: 3}
  - name: an update evicts nothing
    call: |
      cache.put("b", 20)
      {key: cache.get(key) for key in "ab"}
    expected: {a: 1, b: 20}
