from contextlib import suppress


def retry(action, tries):
    """Call `action` until the connection holds."""
    for _ in range(tries - 1):
        with suppress(ConnectionError):
            return action()
    return action()
