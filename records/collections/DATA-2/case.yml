id: DATA-2
title: One request's headers are sent with the next
category: Collections
abstract: Options are built by changing the shared defaults, so every override becomes a default.
contract: >-
  Return the options for one request: a time-out of 30 seconds and an `Accept` header for JSON,
  with the given time-out and headers laid over them. No call affects another.
root_cause: "`options = DEFAULTS` gives the same dictionary a second name. It copies nothing."
failed_approach: >-
  Use `DEFAULTS.copy()`. The time-out stops leaking, but the copy is shallow: it holds the same
  `headers` dictionary, which is where the credentials go.
repair: Make a deep copy before changing anything.
relevance: In a server that handles many users, this sends one user's token with another's request.
method: A constructed example. It builds the options and sends nothing.
family: leaking-defaults
variant: 2
variant_policy: Each variant keeps a mutable default in another place, and a second call exposes it.
evaluation_group: shared-mutable-state
provenance: {created_by: Faultbook, license: MIT}

entry: request_options
checks:
  - name: the defaults
    args: []
    expected: {timeout: 30, headers: {Accept: application/json}}
  - name: both are overridden
    args: [5, {Accept: text/csv}]
    expected: {timeout: 5, headers: {Accept: text/csv}}
  - name: a time-out of zero
    call: request_options(timeout=0)["timeout"]
    expected: 0
  - name: a time-out does not leak
    call: |
      request_options(timeout=5)
      request_options()["timeout"]
    expected: 30
  - name: a header does not leak
    call: |
      request_options(headers={"Authorization": "first user"})
      request_options()["headers"]
    expected: {Accept: application/json}
  - name: earlier options stay as they were
    call: |
      first = request_options(headers={"Authorization": "first user"})
      request_options(headers={"Authorization": "second user"})
      first["headers"]
    expected: {Accept: application/json, Authorization: first user}
