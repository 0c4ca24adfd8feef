"""A bug's history, where each commit is installed."""

from tests.commands.invoking import records, report
from tests.helpers import slow
from tests.projects.shop import BUG, FIX, pyproject, total_test

pytestmark = slow("projects")

NO_PACKAGE = "[tool.uv]\npackage = false\n"


def needs(line=None):
    return {
        "pyproject.toml": pyproject(
            f"dependencies = {[line] * bool(line)}\n{NO_PACKAGE}", backend=""
        )
    }


def commit(shop, files, tag=None, day=None):
    made = shop.repo.commit(files=files, day=day)
    if tag:
        shop.repo.git("tag", tag)
    return made


def traced(shop):
    shop.configure({"watch": False})
    assert shop.run("capture", "HEAD").code == 0
    [record] = records(shop.book, "trace").values()
    assert shop.checked()["history"] == record["history"]
    return record["history"]


def test_a_commit_that_needs_a_package_that_was_dropped_gets_it(shop):
    commit(shop, needs("six") | {"shop.py": f"import six\n{FIX}"}, "1.0")
    origin = commit(shop, {"shop.py": f"import six\n{BUG}"}, "1.1")
    commit(shop, needs() | {"shop.py": BUG})
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()}, "1.2")
    history = traced(shop)
    assert history["origin"] == {"commit": origin, "kind": "regression"}
    assert history["releases"] == {"1.2": "unaffected", "1.1": "affected", "1.0": "unaffected"}


def test_a_bug_that_came_with_a_dependency_is_traced_to_that(shop):
    code = "import six\ndef total(a, b):\n    return a + b - (six.__version__ == '1.16.0')\n"
    commit(shop, needs("six==1.15.0") | {"shop.py": code}, "1.0")
    origin = commit(shop, needs("six==1.16.0"))
    commit(shop, {"README": ""}, "1.1")
    commit(shop, needs("six==1.17.0") | {"tests/test_shop.py": total_test(), "spare.py": ""})
    history = traced(shop)
    assert history["origin"] == {"commit": origin, "kind": "regression"}
    assert history["releases"] == {"1.1": "affected", "1.0": "unaffected"}
    assert history["hunks"] == {"all": 2, "needed": 1}


def test_the_commit_that_only_began_to_use_a_dependency_is_not_blamed_for_its_upgrade(shop):
    code = "import six\ndef total(a, b):\n    return a + b - (six.__version__ == '1.16.0')\n"
    commit(shop, needs("six==1.15.0") | {"shop.py": FIX})
    commit(shop, {"shop.py": code})
    origin = commit(shop, needs("six==1.16.0"))
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()})
    assert traced(shop)["origin"] == {"commit": origin, "kind": "regression"}


def test_a_warning_that_the_fix_makes_fatal_is_no_wall(shop):
    strict = needs()["pyproject.toml"] + "[tool.pytest.ini_options]\nfilterwarnings = ['error']\n"
    commit(shop, {"pyproject.toml": strict, "shop.py": f"DIGIT = '\\d'\n{BUG}"}, "1.0")
    commit(shop, {"shop.py": BUG})
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()})
    assert traced(shop)["releases"] == {"1.0": "affected"}


def test_an_older_python_serves_only_where_the_bug_can_show(shop, python_38):
    old = "from collections import Mapping\n"
    by_python = "import sys\ndef total(a, b):\n    return a + b - (sys.version_info > (3, 9))\n"
    commit(shop, needs() | {"shop.py": old + by_python}, "1.0", "2019-12-01")
    oldest = commit(shop, {"shop.py": by_python})
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()})
    history = traced(shop)
    assert history["origin"] == {"commit": oldest, "kind": "no_later_than"}
    assert history["releases"] == {"1.0": "unknown"}


def test_the_search_ends_in_few_runs_where_commits_can_no_longer_be_installed(shop, python_38):
    old, day = f"from collections import Mapping\n{BUG}", "2019-12-01"
    commit(shop, needs("no-such-package-of-ours") | {"shop.py": old}, day=day)
    oldest = commit(shop, needs(), day=day)
    for number in range(40):
        commit(shop, {"README": str(number)}, day=day)
    commit(shop, {"shop.py": BUG})
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()})
    shop.configure({"watch": False})
    shop.run("capture", "HEAD")
    found = report(shop.book, "trace")
    assert found["records"][0]["history"]["origin"] == {"commit": oldest, "kind": "no_later_than"}
    assert found["summary"]["executed"] < 60


def test_an_old_release_is_built_once_for_all_cases_under_its_own_python(shop, python_38):
    setup = "from setuptools import setup\nsetup(name='shop', py_modules=['shop'], version='{}')"
    old = f"from collections import Mapping\n{BUG}"
    commit(shop, {"setup.py": setup.format(1), "shop.py": old}, "1.0", "2019-12-01")
    commit(shop, {"setup.py": setup.format(2), "shop.py": BUG})
    commit(shop, {"shop.py": FIX, "tests/test_shop.py": total_test()})
    shop.configure({"watch": False})
    for name in "AB":
        assert shop.run("capture", "HEAD", "--id", name).code == 0
    shop.book.write("records/B/helper.txt", "")
    assert shop.run("check").err.count("Building shop for Python 3.8") == 1
    assert records(shop.book)["B"]["history"]["releases"] == {"1.0": "affected"}
