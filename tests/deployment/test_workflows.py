import re
import shlex
import shutil

import pytest
from ruamel.yaml import YAML

from faultbook.execution.environments.environment import ALLOW_NAMESPACES
from faultbook.integrations.config_file import load_options
from faultbook.scaffold.templates import template
from tests.deployment.environments import run
from tests.helpers import ROOT, Casebook, faultbook, json_case
from tests.repositories.making import Repo

WORKFLOWS = ROOT / ".github" / "workflows"
ALLOWING = ALLOW_NAMESPACES.split("`")[1]  # the command that the error gives


def workflow(name):
    return YAML(typ="safe").load(WORKFLOWS / name)


def commands(job):
    """The arguments of each of its `faultbook` steps."""
    lines = (step.get("run", "") for step in job["steps"])
    return [shlex.split(line)[1:] for line in lines if line.startswith("faultbook ")]


def test_this_repository_deploys_by_the_templates():
    """But for what it installs: itself."""
    templates = template("deployment", ROOT)
    del templates[ROOT / "requirements.txt"]
    for path, content in templates.items():
        expected = content.decode().replace("-r requirements.txt", ".")
        assert path.read_text(encoding="utf-8").splitlines() == expected.splitlines(), path


def test_workflows_pass_actionlint(casebook, tool):
    actionlint = tool("actionlint", "`micromamba install -c conda-forge actionlint`")
    files = [*WORKFLOWS.iterdir(), *(casebook / ".github" / "workflows").iterdir()]
    assert run(actionlint, *files, cwd=ROOT).stdout == ""


@pytest.mark.parametrize("name", sorted(path.name for path in WORKFLOWS.iterdir()))
def test_a_job_that_runs_code_can_only_read(name):
    assert "secrets." not in (WORKFLOWS / name).read_text()
    assert workflow(name)["permissions"] == {}
    for job in workflow(name)["jobs"].values():
        if any("run" in step for step in job["steps"]):
            assert set(job["permissions"].values()) == {"read"}
            assert job["steps"][0]["with"]["persist-credentials"] is False


@pytest.mark.parametrize("name", sorted(path.name for path in WORKFLOWS.iterdir()))
def test_a_job_that_runs_code_allows_namespaces_first(name):
    for job in workflow(name)["jobs"].values():
        script = "\n".join(step.get("run", "") for step in job["steps"])
        if runs := re.search(r"faultbook (check|build)|pytest|\.ci/run", script):
            assert ALLOWING in script[: runs.start()]


def test_a_pull_request_requires_the_sandbox_and_a_plain_run_does_not(casebook, monkeypatch):
    configs = (ROOT / "mkdocs.yml", casebook / "mkdocs.yml")
    [(variable, value)] = workflow("check.yml")["env"].items()
    monkeypatch.delenv(variable, raising=False)
    assert [load_options(config).sandbox for config in configs] == ["auto", "auto"]
    monkeypatch.setenv(variable, value)
    assert [load_options(config).sandbox for config in configs] == ["required", "required"]


@pytest.mark.parametrize(("name", "job"), [("check.yml", "check"), ("weekly.yml", "repeat")])
def test_a_false_record_is_annotated_and_summarised(name, job, casebook, tmp_path):
    case, summary = casebook / "records" / "EXAMPLE-1", tmp_path / "summary.md"
    shutil.copy(case / "attempt.py", case / "fixed.py")
    Repo(casebook).commit("Start")
    Repo(casebook).commit("Merge")
    arguments = commands(workflow(name)["jobs"][job])[0]
    done = faultbook(*arguments, cwd=casebook, env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert done.returncode == 1
    assert "::error file=records/EXAMPLE-1/" in done.stdout.replace("\\", "/")
    assert "refuted" in summary.read_text(encoding="utf-8")


def test_workflows_are_added_to_a_repository_whose_casebook_is_a_subfolder(tmp_path, tool):
    repo = Repo(tmp_path)
    repo.commit("Start", {".github/workflows/check.yml": "ours"})
    repo.git("branch", "--move", "trunk")
    assert "`faultbook init bugs --workflows`" in faultbook("init", "bugs", cwd=tmp_path).stdout
    done = faultbook("init", ".", "--workflows", cwd=tmp_path / "bugs")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / ".github/workflows/check.yml").read_text() == "ours"
    files = sorted(tmp_path.glob(".github/workflows/faultbook-*.yml"))
    assert len(files) == 4
    actionlint = tool("actionlint", "`micromamba install -c conda-forge actionlint`")
    assert run(actionlint, *files, cwd=tmp_path).stdout == ""
    for added in map(workflow, files):
        assert added["defaults"]["run"]["working-directory"] == "bugs"
        steps = [step for job in added["jobs"].values() for step in job["steps"]]
        given = [step["with"] for step in steps if "with" in step]
        assert {each["fetch-depth"] for each in given if "persist-credentials" in each} == {0}
        paths = [path for each in given for path in each.get("path", "").split()]
        assert [path for path in paths if not path.startswith(("bugs/", "~/"))] == []
    assert workflow(files[0])["on"]["push"] == {"branches": ["trunk"]}

    shutil.copy(*(tmp_path / "bugs/records/EXAMPLE-1" / f for f in ("attempt.py", "fixed.py")))
    variables = {"GITHUB_WORKSPACE": str(tmp_path), "GITHUB_STEP_SUMMARY": ""}
    done = faultbook("check", "--format", "github", cwd=tmp_path / "bugs", env=variables)
    assert "::error file=bugs/records/EXAMPLE-1/case.yml," in done.stdout


def test_the_build_after_the_shards_executes_nothing(tmp_path):
    def checkout(name):
        book = Casebook(tmp_path / name)
        book.add_folder("AGE-2")
        book.add(json_case("AGE-1"))
        book.add(json_case("AGE-3", fixed="def solve(age):\n    return age > 17\n"))
        return book

    jobs = workflow("shards.yml")["jobs"]
    [check], [merge, build] = commands(jobs["shard"]), commands(jobs["build"])
    shards = jobs["shard"]["strategy"]["matrix"]["shard"]  # more than records, so one is empty
    builder = checkout("build")
    for shard in shards:
        book = checkout(f"shard-{shard}")
        done = book.run(*(word.replace("$SHARD", f"{shard}/{len(shards)}") for word in check))
        assert done.returncode == 0, done.stderr
        artifact = book.root / jobs["shard"]["steps"][-1]["with"]["path"]
        builder.write(f"shards/shard-{shard}/{artifact.name}", artifact.read_bytes())

    assert builder.run(*merge[:-1], *builder.root.glob(merge[-1])).returncode == 0
    done = builder.run(*build)
    assert done.returncode == 0, done.stderr
    assert "3 verified (0 executed, 9 cached" in done.stderr
