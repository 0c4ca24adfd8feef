"""A bug's history: the releases that have it, its origin, and the hunks that mend it."""
