"""Putting other people's code to a case's checks, for submissions, `grade` and `export`."""
