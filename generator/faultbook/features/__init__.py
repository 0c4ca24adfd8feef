"""What is done with cases, beyond checking them. No feature imports another."""
