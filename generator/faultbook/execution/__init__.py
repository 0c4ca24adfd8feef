"""Jobs -> runs: workers, sandbox and cache."""
# The records' interpreter loads this package too, so nothing may be imported here.
