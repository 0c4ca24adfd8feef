"""Read the templates that `init` and `new` write, and fit the deployment files to a repository."""

import json
import os
import posixpath
import re
from pathlib import Path
from typing import Literal

from faultbook.base.errors import FaultbookError
from faultbook.config.options import Options
from faultbook.repositories.git import Git, top_of_checkout

Files = dict[Path, bytes]

_HERE = Path(__file__).parent
CASEBOOK_CONFIG = _HERE / "casebook" / "mkdocs.yml"
_SCHEMA = _HERE.parent / "schemas" / "case-yml.schema.json"

_PLAIN_FOLDER = re.compile(r"\w[\w./ -]*")  # which needs no escape in YAML, TOML or a glob
_BRANCH = re.compile(r"\w[\w./-]*")


def template(
    name: Literal["casebook", "history", "deployment", "example", "case"], target: Path
) -> Files:
    """Read a template's files. `dot-` and `.in` in their names hide them from git and linters."""
    files = {}
    for path in sorted((_HERE / name).rglob("[!.]*")):
        if path.is_file():
            place = path.relative_to(_HERE / name).as_posix()
            files[target / place.replace("dot-", ".").removesuffix(".in")] = path.read_bytes()
    return files


def case_files(name: Literal["example", "case"], folder: Path) -> Files:
    """Read a case's template, with the schema that its case.yml names, for editors."""
    return template(name, folder) | schema_file(folder.parent)


def schema_file(records: Path) -> Files:
    return {records / ".case.schema.json": _SCHEMA.read_bytes()}


def deployment_files(folder: Path, site_dir: Path, cache_dir: Path) -> Files:
    """Put the workflows and netlify.toml at the top of the checkout, where hosts look for them."""
    if (top := top_of_checkout(folder)) is None:
        raise FaultbookError(
            f"--workflows: {folder} is not in a git checkout; run `git init` first"
        )
    base, site, cache = (_relative(path, top) for path in (folder, site_dir, cache_dir))
    shown_top = Path(os.path.relpath(top))
    files = {}
    for path, content in template("deployment", folder).items():
        text = content.decode()
        if path.parent.name == "workflows":
            # The repository may well have a check.yml or a publish.yml of its own.
            path = shown_top / ".github" / "workflows" / f"faultbook-{path.name}"
            text = _workflow(text, base, site, cache, _main_branch(top))
        elif path.name == "netlify.toml":
            path = shown_top / path.name
            text = _netlify(text, base, site, cache)
        files[path] = text.encode()
    return files


def _workflow(text: str, base: str, site: str, cache: str, branch: str) -> str:
    """Commands run in the casebook's folder, but an action's paths start at the top."""
    text = re.sub(r"(?m)^name: (.*)", r"name: Faultbook / \1", text, count=1)
    text = text.replace("publish.yml", "faultbook-publish.yml")
    text = text.replace("branches: [main]", f"branches: [{json.dumps(branch)}]")
    text = text.replace(Options.cache_dir.as_posix(), cache)
    text = text.replace("path: site\n", f"path: {site}\n")
    if base == ".":
        return text
    text = text.replace("path: shards\n", f"path: {base}/shards\n")
    packages = rf"\g<0>\1cache-dependency-path: {base}/requirements.txt\n"
    text = re.sub(r"( +)cache: pip\n", packages, text)
    return text.replace(
        "\njobs:\n", f"\ndefaults:\n  run:\n    working-directory: {base}\n\njobs:\n"
    )


def _netlify(text: str, base: str, site: str, cache: str) -> str:
    """With a `base`, every other path starts there."""
    site, cache = (posixpath.relpath(path, base) for path in (site, cache))
    text = text.replace('publish = "site"', f'publish = "{site}"')
    text = text.replace(Options.cache_dir.as_posix(), cache)
    if base == ".":
        return text
    always = "# Otherwise Netlify skips a push that changes only the code, outside `base`."
    return text.replace("[build]\n", f'[build]\nbase = "{base}"\n{always}\nignore = "false"\n')


def _relative(path: Path, top: Path) -> str:
    real = path.resolve()
    name = real.relative_to(top).as_posix() if real.is_relative_to(top) else ""
    if name != "." and not _PLAIN_FOLDER.fullmatch(name.removeprefix(".")):
        raise FaultbookError(
            f"--workflows: {path} must lie within the checkout, "
            "and be named with only letters, digits, spaces and . _ -"
        )
    return name


def _main_branch(top: Path) -> str:
    """Name the remote's default branch, or else the usual one that exists, or else this one."""
    git = Git(top, top.name)
    remote = git.answer("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = git.answer("branch", "--format=%(refname:short)", "--list", "main", "master") or ""
    names = [remote.removeprefix("origin/"), *usual.split(), git.answer("branch", "--show-current")]
    return next((name for name in names if name and _BRANCH.fullmatch(name)), "main")
