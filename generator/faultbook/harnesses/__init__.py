"""The ways to check a tree. Each makes its own jobs, and parses their output."""
