def all_items(fetch, limit):
    """Yield the items of every page of a listing."""
    cursor = None
    while True:
        items, cursor = fetch(cursor, limit)
        yield from items
        if cursor is None or not items:
            return
