"""Finding where a fix's lines lie in today's files."""

from collections.abc import Iterator

from faultbook.evidence.model import Place
from faultbook.repositories.entries import GitTree
from faultbook.repositories.following import lines_in, present_path, repaired_lines
from faultbook.repositories.history import History


def place_of_repair(history: History, tree: GitTree) -> Place | None:
    """Choose among the places that the fix touched: code that has changed since, if any has."""
    places = _repaired_places(history, tree)
    return max(places, key=lambda p: (p.path.endswith(".py"), p.is_altered), default=None)


def _repaired_places(history: History, tree: GitTree) -> Iterator[Place]:
    fix = history.changes["fixed"]
    for path in history.repaired_files():
        if (present := present_path(path, tree)) is None:
            continue
        before, after = lines_in(fix.before, path), lines_in(fix.after, path)
        for lines in repaired_lines(before, after, lines_in(tree, present)):
            yield Place(history.prefix + present, *lines)
