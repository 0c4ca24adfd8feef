# yaml-language-server: $schema=../.case.schema.json
# The folder's name is the id. Prose is Markdown.
title: Name the symptom
contract: Say what the code must do.
root_cause: Say why `broken.py` does not do it.
# If no wrong fix was tried, delete the next line and attempt.py.
failed_approach: Say why the fix in `attempt.py` is not enough.
repair: Say what `fixed.py` changes.
# category: Money
# links: [https://tracker.example.com/123]
# visibility: private  # checked, but left out of the site

entry: solve  # the function that the checks call
# broken.py and attempt.py must each fail a check, and fixed.py must pass them all.
# A check has `input`, `args` or `call`, and `expected` or `raises`.
checks:
  - {name: an ordinary input, input: [1, 3], expected: 3}
  - {name: shows the bug, input: [], expected: null}
  - {name: defeats the attempt, input: [0], expected: 0}
