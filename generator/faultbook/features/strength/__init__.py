"""How many small changes to a fix its checks catch."""
