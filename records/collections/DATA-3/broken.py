def drop_expired(deadlines, now):
    """Remove the deadlines that have been reached."""
    for deadline in deadlines:
        if deadline <= now:
            deadlines.remove(deadline)
    return deadlines
