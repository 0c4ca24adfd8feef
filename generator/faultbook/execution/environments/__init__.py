"""The interpreters that runs use, and the packages that are installed for them."""
