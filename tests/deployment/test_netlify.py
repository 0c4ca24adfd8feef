import fnmatch
import os
import re
import shutil
import subprocess
import tomllib

import pytest

from tests.deployment.environments import Environment, build_distribution
from tests.helpers import ROOT, faultbook, slow
from tests.repositories.making import Repo

RULES = tomllib.loads((ROOT / "netlify.toml").read_text())["headers"]


def headers(path):
    matching = [rule["values"] for rule in RULES if fnmatch.fnmatchcase(path, rule["for"])]
    merged = {name: value for values in matching for name, value in values.items()}
    assert len(merged) == sum(map(len, matching)), f"two rules set one header for {path}"
    return merged


def test_headers_fit_the_files_of_a_real_site(casebook):
    assert faultbook("build", cwd=casebook).returncode == 0
    site = casebook / "site"
    paths = [f"/{path.relative_to(site).as_posix()}" for path in site.rglob("*") if path.is_file()]
    assert [rule["for"] for rule in RULES if not fnmatch.filter(paths, rule["for"])] == []
    for path in paths:
        sent = headers(path)
        assert sent["X-Content-Type-Options"] == "nosniff"
        assert "default-src 'self'" in sent["Content-Security-Policy"]
        if "immutable" in sent.get("Cache-Control", ""):
            assert re.search(r"[-./][0-9a-f]{8,}[./]", path), f"{path} has no hash"
    assert headers("/cases/example-1/record.json")["Access-Control-Allow-Origin"] == "*"
    assert headers("/cases/example-1/badge.svg")["Cache-Control"] == "public, max-age=300"


@slow("installs")
@pytest.mark.skipif(os.name == "nt", reason="Netlify runs the build command in bash")
def test_netlify_keeps_runs_between_builds_and_fails_on_a_false_record(tmp_path, tool):
    netlify = tool("netlify-build", "`npm install --global @netlify/build`")
    book = tmp_path / "book"
    wheel = build_distribution("wheel", book / "vendor")
    assert faultbook("init", book, "--source", wheel, cwd=tmp_path).returncode == 0
    environment = Environment(tmp_path / "environment")

    def build(context):
        """As from a fresh clone. Returns the exit code, and Faultbook's counts."""
        for folder in (".cache", "site"):
            shutil.rmtree(book / folder, ignore_errors=True)
        done = subprocess.run(
            [netlify, "--offline", "--repositoryRoot", book, "--context", context, "--branch", "b"],
            cwd=book,
            env=environment.variables | {"URL": "https://cases.example.com"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        counts = re.findall(r"\d+ executed, \d+ cached", done.stdout)
        assert counts, done.stdout
        return done.returncode, counts[-1]

    def canonical():
        page = (book / "site/cases/example-1/index.html").read_text(encoding="utf-8")
        return re.search(r'rel="canonical" href="(.*?)"', page)[1]

    assert build("production") == (0, "3 executed, 0 cached")
    assert canonical() == "https://cases.example.com/cases/example-1/"

    assert build("deploy-preview") == (0, "0 executed, 3 cached")
    assert canonical() == "https://b--site-name.netlify.app/cases/example-1/"

    (book / "records/EXAMPLE-1/fixed.py").write_text("def count_pages(total, size):\n    pass\n")
    code, counts = build("production")
    assert code != 0
    assert counts == "1 executed, 2 cached"


@pytest.mark.skipif(os.name == "nt", reason="Netlify runs the build command in bash")
@pytest.mark.parametrize("flag", ["--depth=1", "--filter=blob:none"])
def test_the_build_command_fetches_the_files_of_past_commits(flag, tmp_path):
    origin = Repo(tmp_path / "origin")
    origin.git("config", "uploadpack.allowFilter", "true")
    broken = origin.commit("Start", {"bugs/tax.py": "RATE = 1"})
    origin.commit("Fix", {"bugs/tax.py": "RATE = 2"})
    clone = origin.clone(tmp_path / "clone", flag)
    command = tomllib.loads((ROOT / "netlify.toml").read_text())["build"]["command"]
    subprocess.run(["bash", "-c", command.partition("python")[0]], cwd=clone.root / "bugs")
    shutil.rmtree(origin.root)
    assert clone.git("show", f"{broken}:bugs/tax.py") == "RATE = 1"
