"""Checking a tree by pytest, where each test is a check."""
