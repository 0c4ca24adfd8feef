"""Grading a class's files, or a model's answers."""
