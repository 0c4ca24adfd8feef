"""Record + runs -> status, diffs, and differences between values. Everything here is pure."""
