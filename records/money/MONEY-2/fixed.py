def spread_discount(discount, prices):
    """Return each line's part of the discount, in cents."""
    total = sum(prices)
    parts = [discount * price // total for price in prices]
    lost = [discount * price % total for price in prices]
    lines = sorted(range(len(prices)), key=lambda line: -lost[line])
    for line in lines[: discount - sum(parts)]:
        parts[line] += 1
    return parts
