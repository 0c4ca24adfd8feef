"""A fake payment gateway behind an unreliable network."""

from itertools import count


class Gateway:
    def __init__(self):
        self.charges = []
        self._receipts = {}
        self._losses = []
        self._serial = count(1)

    def lose(self, *losses):
        """Lose the "request" or the "reply" of each of the next calls."""
        self._losses.extend(losses)

    def new_key(self):
        return f"key-{next(self._serial)}"

    async def charge(self, key, account, cents):
        lost = self._losses.pop(0) if self._losses else None
        if lost == "request":
            raise TimeoutError("no answer")
        if key not in self._receipts:
            self.charges.append((account, cents))
            self._receipts[key] = f"receipt-{len(self.charges)}"
        if lost == "reply":
            raise TimeoutError("no answer")
        return self._receipts[key]
