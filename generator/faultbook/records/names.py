"""Tell which ids and file names are allowed, and which files are clutter."""

import re

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_UNPORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|[. ]$')
_CLUTTER = re.compile(
    r"\..*|#.*#|~\$.*|.*~|.*\.(bak|orig|rej|swp|swo|tmp|pyc)|readme(\.(md|txt|rst))?"
    r"|thumbs\.db|desktop\.ini|__pycache__|__macosx",
    re.IGNORECASE | re.DOTALL,
)

COMMIT_ID = re.compile(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")


def id_fault(name: str) -> str | None:
    """Say why this cannot be an id, if it cannot. An id names a folder, on every system."""
    if len(name) > 100:
        return "is longer than 100 characters"
    if not _ID.fullmatch(name):
        return "must start with a letter or digit, and hold only A-Z a-z 0-9 . _ -"
    if name.endswith(".") or _DEVICE.fullmatch(name) or name.lower() == "index.html":
        return "cannot name a folder on every system"
    return None


def is_portable_path(path: str) -> bool:
    """Tell whether this names a file below a folder, on every system."""
    return len(path) <= 200 and all(
        part and not _UNPORTABLE.search(part) and not _DEVICE.fullmatch(part)
        for part in path.split("/")
    )


def is_clutter(name: str) -> bool:
    return _CLUTTER.fullmatch(name) is not None
