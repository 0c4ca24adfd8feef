def to_cents(price):
    """Convert a price such as "12.50" to whole cents."""
    cents = float(price) * 100
    return round(cents)
