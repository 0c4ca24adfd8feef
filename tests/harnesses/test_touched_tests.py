import textwrap

import pytest

from faultbook.harnesses.tests.touched import touched_tests
from faultbook.repositories.entries import FILE, Basis, entry_of, tree_of
from faultbook.repositories.model import Repository

SUITE = {
    "shop.py": "def test_connection(): return 1",
    "tests/__init__.py": """
        class Mixin:
            def test_shared(self): assert self.limit == 1
        """,
    "tests/conftest.py": """
        import os
        @pytest.fixture
        def cart(): return ["pen"]
        @pytest.fixture
        def full_cart(cart): return cart
        """,
    "tests/helpers.py": "def make_order(): return 'order'",
    "tests/data/rates.json": "[19]",
    "tests/cases/first.py": "x = 'input'",
    "tests/test_tax.py": '''
        """Taxes."""
        from tests.helpers import make_order
        RATES = [7]
        @pytest.mark.parametrize("rate", RATES)
        def test_rate(rate): assert rate
        @pytest.mark.parametrize("sign", ["+"])
        def test_sign(sign): assert os and sign  # why
        def test_cart(full_cart): assert full_cart
        def test_order(): assert make_order()
        def test_file(): assert open("tests/data/rates.json")
        @pytest.mark.parametrize("path", Path("tests/cases").iterdir())
        def test_cases(path): assert path
        ''',
    "tests/test_kinds.py": """
        from tests import Mixin
        from tests.test_tax import RATES
        class Small(unittest.TestCase, Mixin):
            limit = 1
            def setUp(self): self.ready = "yes"
            def check(self): assert "helper"
            def test_own(self): self.check()
            def test_other(self): assert "other"
        if sys.platform:
            class TestOuter:
                class TestInner:
                    async def test_deep(self): assert "deep"
        def test_all_rates(): assert RATES
        """,
}
TAX, KINDS = "tests/test_tax.py::", "tests/test_kinds.py::"


def tree(files):
    contents = {path: textwrap.dedent(text).encode() for path, text in files.items()}
    return tree_of({path: entry_of(data, FILE, "sha1") for path, data in contents.items()}, Basis())


def touched(files, tmp_path):
    return touched_tests(tree(SUITE), tree(files), Repository(name="shop", path=tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("assert rate", "assert rate > 0", [TAX + "test_rate"]),
        ("test_sign", "test_signs", [TAX + "test_signs"]),
        ('["+"]', '["+", "-"]', [TAX + "test_sign"]),
        ("[7]", "[7, 19]", [KINDS + "test_all_rates", TAX + "test_rate"]),
        ('["pen"]', "[]", [TAX + "test_cart"]),
        ("'order'", "None", [TAX + "test_order"]),
        ("[19]", "[20]", [TAX + "test_file"]),
        ("'input'", "'other input'", [TAX + "test_cases"]),
        ("limit == 1", "limit == 2", [KINDS + "Small::test_shared"]),
        ("limit = 1", "limit = 2", [KINDS + "Small"]),
        ('"yes"', '"no"', [KINDS + "Small"]),
        ('"helper"', "0", [KINDS + "Small::test_own"]),
        ('"deep"', "0", [KINDS + "TestOuter::TestInner::test_deep"]),
        ('"""Taxes."""', "pytestmark = pytest.mark.anyio", ["tests/test_tax.py"]),
        ('"""Taxes."""', '"""VAT."""', []),
        ("# why", "# because", []),
        ('["+"]', "[ '+', ]", []),
        ("import os", "import os.path", []),
        ("return 1", "return 2", []),
        ("assert rate", "assert (", []),
    ],
)
def test_a_test_changes_with_all_that_it_uses(old, new, expected, tmp_path):
    files = {path: text.replace(old, new) for path, text in SUITE.items()}
    assert files != SUITE
    assert touched(files, tmp_path) == expected


def test_pytest_chooses_in_a_file_whose_tests_have_other_names(tmp_path):
    files = SUITE | {"tests/test_specs.py": "def it_adds(): assert 1"}
    assert touched(files, tmp_path) == ["tests/test_specs.py"]
