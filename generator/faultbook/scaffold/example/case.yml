# yaml-language-server: $schema=../.case.schema.json
title: The last few results have no page
category: Pagination
abstract: With 25 results at 10 a page, the pager stops at page 2.
contract: Count the pages that `total` results need, at `size` a page. No results need no page.
root_cause: "`//` rounds down, so a page that is only partly full is not counted."
failed_approach: Add one for the last page. When that page is exactly full, an empty one follows it.
repair: Round up, by adding `size - 1` before dividing.
method: A constructed example.

entry: count_pages
checks:
  - {name: the last page is partly full, args: [25, 10], expected: 3}
  - {name: the last page is full, args: [30, 10], expected: 3}
  - {name: one result, args: [1, 10], expected: 1}
  - {name: no results, args: [0, 10], expected: 0}
