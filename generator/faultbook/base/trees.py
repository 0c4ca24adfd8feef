"""One version of the code under test."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tree:
    files: Mapping[str, bytes]  # by path, with `/`; it may read each only when asked
    digest: str  # of all that is here
    module: str | None = None  # the path of the code under test, where that is one file
    executables: frozenset[str] = frozenset()
    links: Mapping[str, str] = field(default_factory=dict)  # each symbolic link's target

    @classmethod
    def of(cls, files: Mapping[str, bytes], module: str | None = None) -> "Tree":
        hashes = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in files.items())
        digest = hashlib.sha256(json.dumps([module, hashes]).encode()).hexdigest()
        # A record stores no modes, so a helper that starts as a program does is taken for one.
        programs = (path for path, data in files.items() if data.startswith((b"#!", b"\x7fELF")))
        return cls(files, digest, module, frozenset(programs))

    @classmethod
    def of_source(cls, module: str, source: str, helpers: Mapping[str, bytes] = {}) -> "Tree":
        return cls.of({**helpers, module: source.encode(errors="surrogatepass")}, module)

    def checked_out(self) -> Mapping[str, bytes]:
        """Give the files as they are written for a run."""
        return self.files

    @property
    def source(self) -> str:
        return self.files[self.module or ""].decode(errors="surrogatepass")
