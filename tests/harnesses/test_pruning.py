"""Cutting test modules down to what one test needs."""

import re

from faultbook.harnesses.tests.pruning import pruned

FILES = {
    "shop.py": "import gone",
    "tests/__init__.py": "",
    "tests/conftest.py": """
        import pytest, gone
        from shop import kept_db

        def pytest_configure(config): kept_hook()
        @pytest.fixture(autouse=True)
        def kept_automatic(): ...
        @pytest.fixture(name="db")
        def kept_named(): return kept_db
        @pytest.fixture
        def other(): return gone
    """,
    "tests/base.py": """
        from shop import gone, kept_handed_on
        KEPT = []
        KEPT.append(kept_item)
        OTHER = gone()

        class Base:
            def setUp(self): kept_setup()
            def test_inherited(self): gone()
    """,
    "tests/test_a.py": """
        from __future__ import annotations
        import sys
        import shop.gone
        import shop.kept_module
        from tests.base import (  # a remark
            KEPT, Base, gone,
            kept_handed_on as alias,
        )
        sys.path.append("kept_path")
        gone.register()

        @gone.decorate
        def test_neighbour(): ...

        class TestIt(Base):
            @gone.decorate
            def test_sibling(self): ...
            def helper(self): return shop.kept_module
            def test_it(self, db):
                assert self.helper() and KEPT and alias
    """,
}


def test_all_that_it_needs_stays_on_its_line_and_nothing_else(repo, open_checkout):
    crlf = {"tests/test_b.py": b"\xef\xbb\xbfimport gone\r\ndef test_b(): '\xc3\xa9'\r\n"}
    commit = repo.commit(files=FILES | crlf)
    checkout = open_checkout(repo.root)
    whole, tests = (
        checkout.tree(commit),
        ["tests/test_a.py::TestIt::test_it", "tests/test_b.py::test_b"],
    )
    lean = pruned(whole, checkout.repository, tests)
    assert lean.files["shop.py"] == b"import gone"
    for path in (path for path in whole.files if path.startswith("tests/")):
        before, after = whole.files[path], lean.files[path]
        compile(after, path, "exec")
        assert b"gone" not in after
        assert re.findall(rb"(?i)kept\w*", after) == re.findall(rb"(?i)kept\w*", before)
        assert len(after.splitlines()) == len(before.splitlines())
