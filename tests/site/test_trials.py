"""What a build publishes for the playground."""

import json
import subprocess
import sys

import pytest

from faultbook.base.errors import FaultbookError
from faultbook.site.playground.files import PYODIDE_FILES, PYTHON_MODULES, playground_files
from faultbook.site.playground.judging import Judge
from tests.helpers import BROKEN, Casebook, json_case

TEST = "from solution import solve\n\ndef test_age():\n    assert solve(18)\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    book = Casebook(tmp_path_factory.mktemp("book"))
    book.configure(playground=True, environments={"plain": {}})
    book.add(json_case("PROGRAM-1"))
    book.add(json_case("REFUTED-1", fixed="def solve(age):\n    return None\n"))
    book.add_folder("CALLS-1")
    book.add_folder("SECRET-1", files={"a.patch": "--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+A=1\n"})
    book.add_folder("SECRET-2", files={"live.pem": "key-material"})
    book.add_folder("ENVIRONMENT-1", environment="plain")
    book.add_folder("TESTS-1", tests=["test_age.py"], files={"test_age.py": TEST})
    book.build()
    return book


def test_only_a_case_that_can_be_tried_has_the_button(built):
    pages = built.site.glob("cases/*/index.html")
    offered = {page.parent.name for page in pages if "Try a fix" in page.read_text("utf-8")}
    assert offered == {"program-1", "calls-1"}
    assert {path.parent.name for path in built.site.rglob("trial.json")} == offered


def test_the_button_names_the_size_and_the_outside_host(built):
    assert "downloads about 6 MB from cdn.jsdelivr.net" in built.page("cases/calls-1")


def test_a_whole_program_is_tried_without_its_harness(built):
    trial = json.loads((built.site / "cases/program-1/trial.json").read_bytes())
    assert trial["broken"].startswith(BROKEN)
    assert "observations" not in trial["broken"]
    assert [json.loads(check["request"])["args"] for check in trial["checks"]] == [[17], [18], [40]]


def test_a_loop_in_the_browser_behaves_like_one_in_the_build(built):
    trial = json.loads((built.site / "cases/calls-1/trial.json").read_bytes())
    stopped = {"$type": "stopped", "value": "exceeded the time limit of 0.5 s of CPU"}
    trial["known"] = {"broken": {"passed": [False] * 3, "behaviour": [[stopped, None]] * 3}}
    run = {"isLoaded": True, "answer": "", "ending": "time", "stdout": "", "stderr": ""}
    report = json.loads(Judge(json.dumps(trial)).report(json.dumps([run] * 3)))
    assert report["status"] == "0 of 3 pass. It behaves exactly like the broken code."


def test_a_rebuild_restores_a_lost_trial_and_leaves_none_once_the_option_is_off(book):
    book.add_folder("CALLS-1")
    for name in PYODIDE_FILES:
        book.write(f"node_modules/pyodide/{name}", name)
    book.configure(playground=True)
    book.build()
    assert "downloads about 6 MB</small>" in book.page("cases/calls-1")
    assert len(list(book.site.glob("assets/faultbook/pyodide-*/*"))) == len(PYODIDE_FILES)
    (trial := book.site / "cases/calls-1/trial.json").unlink()
    book.build()
    assert trial.is_file()
    book.configure()
    book.build()
    assert "Try a fix" not in book.page("cases/calls-1")
    assert not [*book.site.rglob("trial.json"), *book.site.glob("assets/faultbook/p*-*")]


def test_what_the_browser_imports_needs_only_the_standard_library(tmp_path):
    _, files = playground_files("https://example.org/pyodide/", is_preview=False)
    [sources] = (json.loads(content) for url, content in files.items() if "python.json" in url)
    for name, source in sources.items():
        (tmp_path / "faultbook" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "faultbook" / f"{name}.py").write_text(source, encoding="utf-8")
    imports = "; ".join(f"import faultbook.{name.replace('/', '.')}" for name in PYTHON_MODULES)
    command = [sys.executable, "-E", "-S", "-c", imports]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""


def test_a_folder_without_pyodide_is_named(tmp_path):
    with pytest.raises(FaultbookError, match=r"playground: .* has no pyodide\.mjs"):
        playground_files(tmp_path, is_preview=False)
