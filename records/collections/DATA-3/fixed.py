def drop_expired(deadlines, now):
    """Remove the deadlines that have been reached."""
    deadlines[:] = [deadline for deadline in deadlines if deadline > now]
    return deadlines
