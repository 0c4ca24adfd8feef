"""Giving each test a name under which a later session finds it again."""

from __future__ import annotations

import os
import site
from collections import Counter
from collections.abc import Iterable

from faultbook.base.test_ids import TestId


def lasting_names(node_ids: Iterable[str], wanted: Iterable[str], root: str) -> dict[str, str]:
    """Map pytest's ids to ours.

    A function whose parameters are wanted by number gets them so. In the others' ids, the folders
    that differ from run to run are replaced.
    """
    numbered = {test.function for test in map(TestId.parse, wanted) if test.is_numbered}
    folders = {os.path.dirname(root): "<scratch>"}
    folders.update(dict.fromkeys(site.getsitepackages(), "<site-packages>"))
    names: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for node_id in dict.fromkeys(node_ids):
        test = TestId.parse(node_id)
        seen[test.function] += 1
        if test.parameters and test.function in numbered:
            names[node_id] = str(test.with_number(seen[test.function]))
        else:
            names[node_id] = test.function + _without(folders, test.parameters)
    return names


def _without(folders: dict[str, str], text: str) -> str:
    for folder, stand_in in folders.items():
        escaped = folder.encode("unicode_escape").decode()  # as pytest writes a string
        text = text.replace(escaped, stand_in).replace(folder, stand_in)
    return text
