"""Real records and real casebooks, in temporary folders."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT.parent / "shared" / "samples"
GENERATORS = ("mkdocs", "zensical")
_SANDBOX = {} if sys.platform == "linux" else {"sandbox": "off"}  # or `grade` would refuse

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample records are absent")
under_both_generators = pytest.mark.parametrize("generator", GENERATORS)

BROKEN = "def solve(age):\n    return age > 18\n"
ATTEMPT = "def solve(age):\n    return age >= 17\n"
FIXED = "def solve(age):\n    return age >= 18\n"
FIXTURES = [("a child", 17, False), ("just of age", 18, True), ("an adult", 40, True)]
STORY = {
    "title": "Eighteen-year-olds are turned away",
    "contract": "Admit everyone who is at least eighteen.",
    "root_cause": "The comparison `>` leaves out the boundary.",
    "repair": "Compare with `>=`.",
}
CHECKS = [{"name": name, "input": age, "expected": result} for name, age, result in FIXTURES]

_HARNESS = """
observations = []
fixtures = {fixtures}
for name, argument, expected in fixtures:
    actual = solve(argument)
    seen = dict(check=name, actual=actual, expected=expected, passed=actual == expected)
    observations.append(seen)
import json
passed = all(seen["passed"] for seen in observations)
print(json.dumps(dict(observations=observations, passed=passed)))
raise SystemExit(not passed)
"""


def slow(group):
    """Mark a test that `.ci/run` skips while the files of its group are unchanged."""
    return pytest.mark.skipif(
        group in os.environ.get("SKIP_SLOW", "").split(),
        reason="its files are as when it last passed: `ALL_TESTS=1 .ci/run` runs it",
    )


def program(solution, fixtures=FIXTURES):
    """A whole program. `fixtures` are (name, argument, expected), or the source of such a list."""
    return solution + _HARNESS.format(fixtures=fixtures)


def json_case(
    id="AGE-1", *, broken=BROKEN, attempt=ATTEMPT, fixed=FIXED, fixtures=FIXTURES, **more
):
    """A record that is verified, unless the arguments spoil it."""
    solutions = {"broken": broken, "attempt": attempt, "fixed": fixed}
    programs = {r: {"source": program(s, fixtures)} for r, s in solutions.items() if s is not None}
    return {"id": id, **STORY, "implementations": programs, **more}


def faultbook(*arguments, cwd, **options):
    return run_module("faultbook", *arguments, cwd=cwd, **options)


def run_module(module, *arguments, cwd, env=None, timeout=120):
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "NO_MKDOCS_2_WARNING": "1", **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )


class Casebook:
    def __init__(self, root):
        self.root = root
        self.records = root / "records"
        self.site = root / "site"
        self.records.mkdir(parents=True)
        self.write("docs/index.md", "# Home\n\nWelcome to the casebook.\n")
        self.configure()

    def configure(self, config=None, **options):
        """`config` adds keys to mkdocs.yml, and the others are the plugin's options."""
        base = {
            "site_name": "Casebook",
            "theme": {"name": "material", "font": False},
            "plugins": [{"faultbook": {"jobs": 1, **_SANDBOX, **options}}],
        }
        self.write("mkdocs.yml", json.dumps(base | (config or {})))

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add(self, record, name=None):
        return self.write(f"records/{name or record['id'] + '.json'}", json.dumps(record))

    def add_folder(self, id="AGE-2", *, case=None, files=None, **keys):
        """`case` is the text of case.yml, or `keys` change it. A file that is None is left out."""
        text = textwrap.dedent(case) if case else json.dumps({**STORY, "checks": CHECKS, **keys})
        code = {"broken.py": BROKEN, "attempt.py": ATTEMPT, "fixed.py": FIXED}
        for name, content in {"case.yml": text, **code, **(files or {})}.items():
            if content is not None:
                self.write(f"records/{id}/{name}", content)
        return self.records / id

    def run(self, *arguments, **options):
        return faultbook(*arguments, cwd=self.root, **options)

    def report(self, *arguments):
        """The JSON report of a command, which is `check` unless another is named."""
        done = self.run(*(arguments or ["check"]), "--format", "json")
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def build(self, *flags):
        done = self.run("build", *flags)
        assert done.returncode == 0, done.stderr
        return done

    def page(self, url):
        return (self.site / url / "index.html").read_text(encoding="utf-8")
