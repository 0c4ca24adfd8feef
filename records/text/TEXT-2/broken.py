def truncate(text, limit):
    """Shorten text to fit a field of `limit` bytes."""
    return text[:limit]
