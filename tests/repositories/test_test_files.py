"""Telling tests from code."""

from faultbook.repositories.test_files import with_test_paths_of

TEST = "def test_it(): ..."


def test_a_name_alone_makes_no_test_file(repo, open_checkout):
    code = {
        "shop/__init__.py": "from . import test_mode",
        "shop/cart.py": "from shop.testing.fakes import (\n    Bank,\n)\nimport shop.tests.helpers",
        "shop/test_mode.py": "def test_connection(): ...",
        "shop/ab_test.py": "class ABTest: ...",
        "shop/test_runner.py": "class TestRunner: ...",
        "shop/testing/fakes.py": "class Bank: ...",
        "lib/__init__.py": "",
        "lib/testing/__init__.py": "",
        "lib/rules.py": "from .tests import test_odd",
        "lib/tests.py": "def test_odd(value): ...",
        "speed_test.py": "def measure(): ...",
    }
    tests = {
        "setup.py": "import test_flat",
        "test_flat.py": TEST,
        "test_helpers.py": "def make(): ...",
        "test_vectors.py": "ROWS = []",
        "shop/test_cart.py": TEST,
        "shop/conftest.py": "",
        "shop/tests/helpers.py": "",
        "tests/test_run.py": f"from shop.test_runner import TestRunner\n{TEST}",
    }
    commit = repo.commit(files=code | tests)
    checkout = open_checkout(repo.root, install=(".",))
    tree = checkout.tree(commit)
    is_test = with_test_paths_of(tree, checkout.repository).is_test_file
    assert set(filter(is_test, tree.files)) == tests.keys() - {"setup.py"}
    chosen = open_checkout(repo.root, test_paths=("*_test.py",)).repository
    assert with_test_paths_of(tree, chosen).is_test_file("shop/ab_test.py")
