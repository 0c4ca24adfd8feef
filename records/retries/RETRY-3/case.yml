id: RETRY-3
title: A call that fails every time returns None
category: Retries
abstract: The retry loop swallows the last error with the others, and the caller carries on.
contract: >-
  Call `action` up to `tries` times, at least once, and return its first result. Retry only after a
  `ConnectionError`. If the last try fails too, raise its error.
root_cause: When the tries run out, the loop ends and the function falls off its end.
failed_approach: >-
  Use `None` to mean that no try worked, and raise an error then. Failures are now reported, but the
  real error is lost, and an action that succeeds and returns `None` is reported as failed.
repair: Make the last try outside the handler, so that its result or its error reaches the caller.
relevance: The `None` causes a crash somewhere else, with no trace of the connection that failed.
method: A constructed example. The action plays back a fixed list of results and errors.
limitations: It does not wait between tries.
evaluation_group: none-as-a-signal
provenance: {created_by: Faultbook, license: MIT}

entry: retry
setup: |
  from unittest.mock import Mock

  def action(*outcomes):
      return Mock(side_effect=outcomes)
checks:
  - name: works the first time
    call: retry(action("first", "second"), tries=3)
    expected: first
  - name: works on the last try
    call: retry(action(ConnectionError, ConnectionError, "third"), tries=3)
    expected: third
  - name: runs out of tries
    call: retry(action(ConnectionError, ConnectionError, "too late"), tries=2)
    raises: ConnectionError
  - name: raises the last error
    call: retry(action(ConnectionResetError, ConnectionRefusedError), tries=2)
    raises: ConnectionRefusedError
  - name: succeeds with no result
    call: retry(action(None), tries=3)
    expected: null
  - name: other errors are not retried
    call: retry(action(ValueError, "second"), tries=3)
    raises: ValueError
