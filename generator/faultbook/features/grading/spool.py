"""A temporary file for values that are too many to keep in memory."""

import pickle
import tempfile
import zlib
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Spooled(NamedTuple, Generic[T]):
    """Where a value lies. Any process of ours can load it, as long as its spool is open."""

    path: str
    offset: int
    size: int

    def load(self) -> T:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            value: T = pickle.loads(zlib.decompress(file.read(self.size)))
        return value


class Spool:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="faultbook-spool-")
        self._file = Path(self._folder.name, "values").open("wb")  # noqa: SIM115

    def add(self, packed: "Packed[T]") -> Spooled[T]:
        offset = self._file.tell()
        self._file.write(packed.data)
        self._file.flush()
        return Spooled(self._file.name, offset, len(packed.data))

    def close(self) -> None:
        self._file.close()
        self._folder.cleanup()


class Packed(NamedTuple, Generic[T]):
    """A value as a spool holds it, so that a worker can do the packing."""

    data: bytes


def pack(value: T) -> Packed[T]:
    return Packed(zlib.compress(pickle.dumps(value), 1))
