"""Evidence -> pages, lists and search. The host gives a shell, and knows nothing more."""
