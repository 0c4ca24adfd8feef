def cached(load):
    """Wrap `load` so that it remembers its results."""
    cache = {}

    def get(key):
        if key not in cache:
            cache[key] = load(key)
        return cache[key]

    return get
