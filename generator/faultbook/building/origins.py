"""Keeping a private case's fix off the page of a public one that it brought in."""

from collections.abc import Iterable

from faultbook.records.catalog import PrivateFix
from faultbook.repositories.ancestry import is_ancestor
from faultbook.repositories.checkout import Change, Checkout
from faultbook.repositories.entries import changed_paths


def may_be_part_of(checkout: Checkout, origin: Change, fixes: Iterable[PrivateFix]) -> bool:
    """Tell whether a commit may be one of these fixes, an attempt, or a step of their branches."""
    assert origin.commit
    commit = origin.commit.id
    paths = {checkout.prefix + path for path in changed_paths(origin.before, origin.after)}

    for fix in fixes:
        is_since_broken = not is_ancestor(checkout.git, commit, fix.broken)
        is_in_a_version = any(is_ancestor(checkout.git, commit, tip) for tip in fix.commits)
        # A patch has no commit, so any later one in its files may be it.
        if is_since_broken and (is_in_a_version or not paths.isdisjoint(fix.patched)):
            return True
    return False
