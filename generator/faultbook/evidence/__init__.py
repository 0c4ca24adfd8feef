"""Runs -> status, differences between values, and diffs. Everything here is pure."""
