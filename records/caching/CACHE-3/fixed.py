import asyncio


class Cache:
    """Remembers the results of an async `load` function."""

    def __init__(self, load):
        self.load = load
        self.entries = {}

    async def get(self, key):
        if key not in self.entries:
            self.entries[key] = asyncio.create_task(self.load_or_forget(key))
        return await asyncio.shield(self.entries[key])

    async def load_or_forget(self, key):
        try:
            return await self.load(key)
        except BaseException:
            del self.entries[key]
            raise
