def backoff(retry, base, cap):
    """Return the seconds to wait before a retry, counting from 0."""
    return min(cap, base * 2**retry)
