"""Storing today's observations in JSON records."""
