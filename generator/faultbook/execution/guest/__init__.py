"""What runs in the records' interpreter: Python 3.10 or later, and its standard library only."""
