def cached(load):
    """Wrap `load` so that it remembers its results."""
    cache = {}

    def get(key):
        if cache.get(key) is None:
            cache[key] = load(key)
        return cache[key]

    return get
