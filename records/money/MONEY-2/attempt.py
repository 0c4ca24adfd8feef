def spread_discount(discount, prices):
    """Return each line's part of the discount, in cents."""
    total = sum(prices)
    parts = [round(discount * price / total) for price in prices]
    parts[-1] += discount - sum(parts)
    return parts
