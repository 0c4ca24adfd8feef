"""The public cases -> JSON Lines, as records or as SWE-bench instances."""
