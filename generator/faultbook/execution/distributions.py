"""Tell which installed distribution an import comes from."""

import functools
import importlib.metadata

from packaging.utils import canonicalize_name


@functools.cache
def distributions_by_import(folders: tuple[str, ...]) -> dict[str, dict[str, bool]]:
    """Map each name in the import log to its distributions, and whether each is from this disk.

    `packages_distributions` does this only for the running interpreter.
    """
    found: dict[str, dict[str, bool]] = {}
    for each in importlib.metadata.distributions(path=list(folders)):
        if each.read_text("METADATA") or each.read_text("PKG-INFO"):
            written = (each.metadata.get_all("Name") or [""])[0]
            name = canonicalize_name(written)
            rows = (each.read_text("RECORD") or each.read_text("top_level.txt") or "").splitlines()
            imports = {row.partition(",")[0].partition("/")[0].partition(".")[0] for row in rows}
            is_local = '"file:' in (each.read_text("direct_url.json") or "")
            for top in {*imports, f"{name}-metadata", f"{written}-metadata".replace(".", "-")}:
                found.setdefault(top, {})[name] = is_local
    return found
