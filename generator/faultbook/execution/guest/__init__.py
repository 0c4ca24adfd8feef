"""What runs in the records' interpreter: Python 3.8 or later, and its standard library only."""
