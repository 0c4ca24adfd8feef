"""Asking one tree about one case: the bug is there, it is not, or there is no evidence."""
