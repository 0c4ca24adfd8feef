def cached(load):
    """Wrap `load` so that it remembers its results."""
    cache = {}

    def get(key):
        if not cache.get(key):
            cache[key] = load(key)
        return cache[key]

    return get
