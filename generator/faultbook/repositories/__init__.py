"""Git: commits and patches -> trees. It only ever reads a checkout."""
