def next_page(rows, last, size):
    """Return the page of [time, id] rows that follows the row `last`."""
    rows = sorted(rows)
    if last is not None:
        rows = [row for row in rows if row[0] > last[0]]
    return rows[:size]
