"""One job -> one fresh run: isolation, limits, and what the machine did to it."""
