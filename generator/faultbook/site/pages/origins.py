"""The part of an origin's change that the fix later changed, laid out for the templates."""

from collections.abc import Collection, Iterator

from faultbook.records.secrets import Secrets
from faultbook.repositories.checkout import Change
from faultbook.repositories.following import lines_in, present_path, repaired_lines
from faultbook.repositories.history import History
from faultbook.repositories.hunks import Hunk
from faultbook.site.pages.patches import (
    FileChange,
    Patch,
    ShownHunk,
    commit_url,
    file_change,
    quotable,
    shown_paths,
    within_room,
)

_MAX_ROWS = 150
_LONG_HUNK = 30  # rows; of a longer one, only those around the fix's lines are shown
_AROUND = 6


def origin_patch(
    history: History, origin: Change, needed: Collection[Hunk], secrets: Secrets
) -> Patch:
    assert origin.commit
    files = within_room(_later_changed(history, origin, needed, secrets), _MAX_ROWS)
    return Patch(quotable(origin.commit, secrets), commit_url(history, origin.commit), files=files)


def _later_changed(
    history: History, origin: Change, needed: Collection[Hunk], secrets: Secrets
) -> Iterator[FileChange]:
    broken, fixed = history.hunks.before, history.hunks.tree_with(needed)
    changed = set(shown_paths(history, origin, secrets))
    for path in dict.fromkeys(hunk.path for hunk in needed):
        if (then := present_path(path, origin.after)) is None or then not in changed:
            continue
        # The fix is followed backwards: from the lines that it replaced to where they once were.
        spans = repaired_lines(
            lines_in(fixed, path), lines_in(broken, path), lines_in(origin.after, then)
        )
        lines = {number for first, last, _ in spans for number in range(first, last + 1)}
        file = file_change(history, origin, then, secrets, "origin")
        if hunks := [part for hunk in file.hunks if (part := _around(hunk, lines))]:
            yield file._replace(hunks=hunks)


def _around(hunk: ShownHunk, lines: set[int]) -> ShownHunk | None:
    places = [i for i, row in enumerate(hunk.rows) if row.kind != "removed" and row.number in lines]
    if not places or len(hunk.rows) <= _LONG_HUNK:
        return hunk if places else None
    return ShownHunk([], hunk.rows[max(0, places[0] - _AROUND) : places[-1] + _AROUND + 1])
