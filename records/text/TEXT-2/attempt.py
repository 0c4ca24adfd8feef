def truncate(text, limit):
    """Shorten text to fit a field of `limit` bytes."""
    return text.encode()[:limit].decode(errors="replace")
