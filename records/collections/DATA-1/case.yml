id: DATA-1
title: A new form starts with the previous form's errors
category: Collections
abstract: A list given as a default argument is made once, and shared by every call that omits it.
contract: >-
  Append a message to `errors` for each blank field of a form, and return that list. If no list is
  given, start a new one.
root_cause: >-
  Python evaluates `errors=[]` when it defines the function, not when it calls it. Whatever one call
  appends is still there for the next.
failed_approach: >-
  Default to `None`, and write `errors = errors or []`. The leak is gone, but an empty list is
  falsy. A caller who passes one in to collect the errors has it replaced, and sees none.
repair: Default to `None`, and test for it with `is None`.
relevance: The first call is always right, so a test that makes only one call cannot see the bug.
method: A constructed example. Each check loads the code afresh, so state leaks only within a check.
family: leaking-defaults
variant: 1
variant_policy: Each variant keeps a mutable default in another place, and a second call exposes it.
evaluation_group: shared-mutable-state
provenance: {created_by: Faultbook, license: MIT}

entry: validate
checks:
  - {name: a complete form, input: {city: Oslo}, expected: []}
  - {name: a blank field, input: {city: Oslo, street: ""}, expected: [street is required]}
  - name: a good form after a bad one
    call: |
      validate({"city": ""})
      validate({"city": "Oslo"})
    expected: []
  - name: adds to the caller's errors
    args: [{city: ""}, [too many requests]]
    expected: [too many requests, city is required]
  - name: fills the caller's empty list
    call: |
      errors = []
      validate({"city": ""}, errors)
      errors
    expected: [city is required]
