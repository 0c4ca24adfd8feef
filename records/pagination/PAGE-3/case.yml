id: PAGE-3
title: An export stops early and reports no error
category: Pagination
abstract: The client takes a short page for the last one, though the server says that there is more.
contract: >-
  Yield every item of a listing. `fetch(cursor, limit)` returns at most `limit` items and the next
  cursor, which is `None` only on the last page. The first request has the cursor `None`.
root_cause: >-
  `limit` is a maximum, not a promise. A server that filters rows after reading them sends short
  pages in the middle of a listing.
failed_approach: >-
  Carry on until a page is empty. Short pages now work, but a page whose rows were all filtered out
  still ends the export.
repair: Stop when the server gives no next cursor, and for no other reason.
relevance: A truncated export looks just like a complete one, so nothing raises an alarm.
method: A constructed example. A function that serves fixed pages stands in for the server.
provenance: {created_by: Faultbook, license: MIT}

entry: all_items
setup: |
  def server(*pages):
      def fetch(cursor, limit):
          index = cursor or 0
          return pages[index][:limit], index + 1 if index + 1 < len(pages) else None

      return fetch
checks:
  - name: full pages and then a short one
    call: all_items(server([1, 2], [3, 4], [5]), limit=2)
    expected: [1, 2, 3, 4, 5]
  - name: the last page is full
    call: all_items(server([1, 2], [3, 4]), limit=2)
    expected: [1, 2, 3, 4]
  - name: a short page in the middle
    call: all_items(server([1, 2], [3], [4, 5]), limit=2)
    expected: [1, 2, 3, 4, 5]
  - name: an empty page in the middle
    call: all_items(server([1, 2], [], [3]), limit=2)
    expected: [1, 2, 3]
  - name: an empty first page
    call: all_items(server([], [1]), limit=2)
    expected: [1]
  - name: an empty listing
    call: all_items(server([]), limit=2)
    expected: []
