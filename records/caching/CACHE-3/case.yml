id: CACHE-3
title: Simultaneous requests all miss the cache
category: Caching
abstract: Until the first load finishes, every request for the same key starts another.
contract: >-
  `await cache.get(key)` returns the loaded value. Requests for one key share one load, even while
  it is running, and cancelling one request does not disturb the others. A load that fails raises
  its error and is not remembered.
root_cause: >-
  There is an `await` between looking for the key and storing its value. Other requests run in that
  gap, and see a miss too.
failed_approach: >-
  Store the task in place of its result, so that later requests wait for the same load. That ends
  the stampede, but a failed task stays in the cache, and one dropped connection breaks the key for
  good.
repair: Store the task, and remove it if it fails.
relevance: A stampede comes when a cache is cold and traffic is high, such as just after a deploy.
method: >-
  A constructed example. The fake backend gives way to the event loop once in each load, so the
  requests always interleave in the same order.
limitations: It shares loads within one event loop, not between processes.
provenance: {created_by: Faultbook, license: MIT}

entry: Cache
setup: |
  import asyncio

  loads, errors = [], []

  async def load(key):
      loads.append(key)
      await asyncio.sleep(0)
      if errors:
          raise errors.pop()
      return key.upper()

  cache = Cache(load)
checks:
  - name: one request after another
    call: |
      await cache.get("a")
      await cache.get("a")
      loads
    expected: [a]
  - name: three requests at once
    call: |
      await asyncio.gather(cache.get("a"), cache.get("a"), cache.get("a"))
      loads
    expected: [a]
  - name: different keys at once
    call: await asyncio.gather(cache.get("a"), cache.get("b"))
    expected: [A, B]
  - name: a failure reaches the caller
    call: |
      errors.append(ConnectionError())
      await cache.get("a")
    raises: ConnectionError
  - name: a failure is not remembered
    call: |
      errors.append(ConnectionError())
      await asyncio.gather(cache.get("a"), return_exceptions=True)
      await cache.get("a")
    expected: A
  - name: one of two requests is cancelled
    call: |
      first = asyncio.create_task(cache.get("a"))
      second = asyncio.create_task(cache.get("a"))
      await asyncio.sleep(0)
      first.cancel()
      await second
    expected: A
