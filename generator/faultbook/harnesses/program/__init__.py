"""Checking a whole program, which prints its own observations."""
