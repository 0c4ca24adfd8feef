from contextlib import suppress


def retry(action, tries):
    """Call `action` until the connection holds."""
    result = None
    for _ in range(tries):
        with suppress(ConnectionError):
            result = action()
            break
    if result is None:
        raise ConnectionError(f"gave up after {tries} tries")
    return result
