"""Fixes in a repository -> cases that have been verified."""
