"""Tell which installed distribution an import comes from."""

import functools
import importlib.metadata
import os
import re
from urllib.parse import unquote

from packaging.utils import canonicalize_name


@functools.cache
def distributions_by_import(folders: tuple[str, ...]) -> dict[str, dict[str, bool]]:
    """Map each name in the import log to its distributions, and whether each is from this disk.

    `packages_distributions` does this only for the running interpreter.
    """
    found: dict[str, dict[str, bool]] = {}
    for each in importlib.metadata.distributions(path=list(folders)):
        if has_metadata(each):
            written = (each.metadata.get_all("Name") or [""])[0]
            name = canonicalize_name(written)
            rows = (each.read_text("RECORD") or each.read_text("top_level.txt") or "").splitlines()
            imports = {row.partition(",")[0].partition("/")[0].partition(".")[0] for row in rows}
            is_local = _is_from_this_disk(each)
            for top in {*imports, f"{name}-metadata", f"{written}-metadata".replace(".", "-")}:
                found.setdefault(top, {})[name] = is_local
    return found


def has_metadata(distribution: importlib.metadata.Distribution) -> bool:
    """Say whether this is more than a folder that an uninstaller left behind."""
    return bool(distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"))


def _is_from_this_disk(distribution: importlib.metadata.Distribution) -> bool:
    """Tell whether it was installed from a folder that is here. Conda's name their builders'."""
    found = re.search(r'"file://([^"]*)"', distribution.read_text("direct_url.json") or "")
    return found is not None and os.path.isdir(unquote(found[1]))
