"""The CPU that a case's page costs, beside stock MkDocs with Material and beside Hugo.

python -m tests.benchmarks.peers [CASES]
"""

import difflib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import corpus
from tests.benchmarks.measure import FAULTBOOK, measure

_SECTIONS = ("abstract", "contract", "root_cause", "failed_approach", "repair", "relevance")
_SECTIONS += ("method", "limitations", "variant_policy")


def run(root, count):
    """The cost of one more case: a one-case site's is taken off."""
    builders = {"Faultbook": _faultbook, "MkDocs": _mkdocs}
    if shutil.which("hugo"):
        builders["Hugo"] = _hugo
    figures = {}
    for name, build in builders.items():
        one, many = (build(root / f"{name}-{size}", size).cpu for size in (1, count))
        figures[f"{name}, ms of CPU a case"] = 1000 * (many - one) / (count - 1)
    return figures


def _faultbook(root, count):
    corpus.write_casebook(root, count)
    measure([*FAULTBOOK, "check", "--shard", "1/1"], root)  # every run that the pages need
    return measure([*FAULTBOOK, "build", "--strict"], root)


def _mkdocs(root, count):
    _write_pages(root / "docs" / "cases", count)
    (root / "docs" / "index.md").write_text("# An archive\n")
    config = {"site_name": "An archive", "theme": {"name": "material", "font": False}}
    config |= {"nav": ["index.md"], "not_in_nav": "cases/*"}
    config["markdown_extensions"] = ["pymdownx.highlight", "pymdownx.superfences"]
    (root / "mkdocs.yml").write_text(json.dumps(config))
    return measure([sys.executable, "-m", "mkdocs", "build", "--quiet"], root)


def _hugo(root, count):
    """With a bare layout and no search, which favours it."""
    _write_pages(root / "content" / "cases", count)
    (root / "layouts" / "_default").mkdir(parents=True)
    (root / "layouts" / "_default" / "single.html").write_text("<html>{{ .Content }}</html>")
    (root / "config.toml").write_text("[markup.highlight]\nnoClasses = false\n")
    return measure(["hugo", "--quiet"], root)


def _write_pages(folder, count):
    folder.mkdir(parents=True)
    for record in corpus.records(count):
        (folder / f"{record['id'].lower()}.md").write_text(_markdown(record), encoding="utf-8")


def _markdown(record):
    code = {
        role: [line[:200] for line in implementation["source"].splitlines()]
        for role, implementation in record["implementations"].items()
    }
    parts = [f"---\ntitle: {record['title']}\n---", f"# {record['title']}"]
    parts += [f"## {name}\n\n{record[name]}" for name in _SECTIONS]
    for role in ("attempt", "fixed"):
        parts.append(_fence("diff", difflib.unified_diff(code["broken"], code[role], lineterm="")))
    table = ["| check | expected | broken | attempt | fixed |", "|---|---|---|---|---|"]
    for seen in zip(*(run["observations"] for run in record["verification"].values()), strict=True):
        actuals = " | ".join(f"{o['passed']} `{o['actual']}`" for o in seen)
        table.append(f"| {seen[0]['check']} | `{seen[0]['expected']}` | {actuals} |")
    return "\n\n".join([*parts, "\n".join(table), *(_fence("python", c) for c in code.values())])


def _fence(language, lines):
    return "\n".join([f"```{language}", *lines, "```"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in run(Path(folder), int((sys.argv[1:] or [1000])[0])).items():
            print(f"{name}: {figure:,.2f}")
