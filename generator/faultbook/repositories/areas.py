"""The area of a project in which a fix lies."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from faultbook.repositories.entries import GitTree
from faultbook.repositories.history import History
from faultbook.repositories.hunks import Hunk


def area_of(history: History, needed: Sequence[Hunk]) -> str | None:
    """Name the area with most changed lines, of the needed hunks if those are known."""
    tree = history.changes["fixed"].after
    paths = [hunk.path for hunk in needed] or history.repaired_files()
    python = [path for path in paths if path.endswith(".py")]
    code = python or [path for path in paths if not Hunk(path).is_prose]
    areas = {path: _area_around(path, tree) for path in code}
    lines = Counter(dict.fromkeys(sorted(areas.values()), 0))
    if len(lines) > 1:  # else no file need be compared
        for hunk in needed or history.hunks.all:
            if hunk.path in areas:
                lines[areas[hunk.path]] += len(hunk.old or ()) + len(hunk.new or ()) or 1
    return max(lines, key=lines.__getitem__, default=None)


def _area_around(path: str, tree: GitTree) -> str:
    """Name the package and what lies directly within it: `django.db`, for any file below that."""
    parts = path.split("/")
    packages = (
        i for i in range(len(parts)) if "/".join([*parts[: i + 1], "__init__.py"]) in tree.files
    )
    names = [*parts[:-1], posixpath.splitext(parts[-1])[0]][next(packages, parts[0] == "src") :]
    return ".".join(name for name in names[:2] if name != "__init__") or path
