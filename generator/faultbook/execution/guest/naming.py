"""Giving each test a name under which a later session finds it again."""

from __future__ import annotations

import os
import re
import site
from collections import Counter
from collections.abc import Collection, Iterable

from faultbook.base.test_ids import TestId

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{9,}>")


def lasting_names(node_ids: Iterable[str], wanted: Collection[str], root: str) -> dict[str, str]:
    """Map pytest's ids to ours.

    A function's parameters are numbered if they are wanted so, or if their ids hold an address.
    In other ids, the folders that differ from run to run are replaced.
    """
    tests = {node_id: TestId.parse(node_id) for node_id in node_ids}
    numbered = {test.function for test in map(TestId.parse, wanted) if test.is_numbered}
    fleeting = (
        test for name, test in tests.items() if _ADDRESS.search(name) and name not in wanted
    )
    numbered.update(test.function for test in fleeting)
    totals = Counter(test.function for test in tests.values())
    folders = {os.path.dirname(root): "<scratch>"}
    folders.update(dict.fromkeys(site.getsitepackages(), "<site-packages>"))
    names: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for node_id, test in tests.items():
        seen[test.function] += 1
        if test.parameters and test.function in numbered:
            names[node_id] = str(test.with_number(seen[test.function], totals[test.function]))
        else:
            names[node_id] = test.function + _without(folders, test.parameters)
    return names


def _without(folders: dict[str, str], text: str) -> str:
    for folder, stand_in in folders.items():
        escaped = folder.encode("unicode_escape").decode()  # as pytest writes a string
        text = text.replace(escaped, stand_in).replace(folder, stand_in)
    return text
