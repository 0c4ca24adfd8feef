from decimal import ROUND_HALF_UP, Decimal


def to_cents(price):
    """Convert a price such as "12.50" to whole cents."""
    cents = Decimal(price) * 100
    return int(cents.to_integral_value(ROUND_HALF_UP))
