"""Watching the checkout as it is now, to hear if a bug is back."""
