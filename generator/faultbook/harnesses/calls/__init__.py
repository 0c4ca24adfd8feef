"""Checking a module by calls, which are judged from outside."""
