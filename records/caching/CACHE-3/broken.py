class Cache:
    """Remembers the results of an async `load` function."""

    def __init__(self, load):
        self.load = load
        self.entries = {}

    async def get(self, key):
        if key not in self.entries:
            self.entries[key] = await self.load(key)
        return self.entries[key]
