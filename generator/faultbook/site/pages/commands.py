"""The plain git and pytest commands with which a reader sees a repository's bug, and its fix."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence

from faultbook.base.test_ids import TestId
from faultbook.checking.surroundings import Surroundings
from faultbook.evidence.model import Evidence
from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.history import History
from faultbook.repositories.overlay import changed_tests, import_folders

_MAX_NAMED = 8  # tests; past that, their files stand for them


def reproducing_commands(
    history: History,
    evidence: Evidence,
    pytest_arguments: Sequence[str],
    requirements: Sequence[str],
    python: str,
    case_url: str,
    around: Surroundings,
) -> str | None:
    """Write a shell session, if a test fails on broken. `case_url` may be empty."""
    broken = evidence.outcomes.get("broken")
    failing = [s.check for s in broken.observations if s.test and not s.passed] if broken else []
    # git cannot bring a doctest without the code around it.
    failing = [name for name in failing if TestId.parse(name).file not in history.inline]
    if not failing:
        return None
    repository, fix = history.repository, history.changes["fixed"]
    lines = [f"# In a fresh clone of {repository.name}:"]
    if repository.url:
        clone = _command("git", "clone", repository.url, repository.name)
        lines = [f"{clone} && {_command('cd', repository.name)}"]
    minor = ".".join(python.split(".")[:2])
    lines += [f"python{minor} -m venv .venv && . .venv/bin/activate"]
    lines += [_command("pip", "install", *requirements)]
    if fix.commit is None and case_url:
        lines += [_command("curl", "-O", f"{case_url}fixed.patch")]
    lines += ["", "# The broken code, with the tests of the fix: they fail."]
    lines += [f"git checkout --detach {history.broken.id[:12]}"]
    tests = [history.prefix + p for p in changed_tests(history.original, fix.after, repository)]
    if config := history.changed_config(TestId.parse(name).file for name in failing):
        tests += [history.prefix + config]
    if fix.commit:
        lines += [_command("git", "restore", "-s", fix.commit.id[:12], "--", *tests)] * bool(tests)
        mending = _command("git", "restore", "-s", fix.commit.id[:12], ".")
    else:
        if tests:
            lines += [_command("git", "apply", *(f"--include={p}" for p in tests), "fixed.patch")]
        mending = _command("git", "apply", *(f"--exclude={p}" for p in tests), "fixed.patch")
    lines += _generating(history)
    lines += [f"# Start {service}." for service in around.services]
    lines += [_export(name, value) for name, value in around.variables]
    before, after = (
        _pytest(history, role, pytest_arguments, failing, around) for role in ("broken", "fixed")
    )
    return "\n".join([*lines, before, "", "# The fixed code: they pass.", mending, after])


def _pytest(
    history: History, role: str, arguments: Sequence[str], failing: list[str], around: Surroundings
) -> str:
    tree = history.trees["fixed" if role == "fixed" else "broken"]
    path = shlex.quote(":".join(import_folders(tree, history.repository)))
    tests = list(dict.fromkeys(TestId.parse(name).function for name in failing))
    if len(tests) > _MAX_NAMED:
        tests = list(dict.fromkeys(TestId.parse(name).file for name in tests))
    if around.folder != ".":
        tests = [test.removeprefix(f"{around.folder}/") for test in tests]
    # With -B, no bytecode of one version is taken for the other's.
    command = _command("python", "-B", "-m", "pytest", *arguments, *tests)
    if not history.repository.install:
        command = f"PYTHONPATH={path} PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {command}"
    elif around.django_script:  # only it knows the settings
        command = _own_runner(posixpath.relpath(around.django_script, around.folder), tests)
    elif around.folders:
        path = ":".join(posixpath.relpath(folder, around.folder) for folder in around.folders)
        command = f"PYTHONPATH={shlex.quote(path)} {command}"
    if around.folder != ".":
        command = f"({_command('cd', around.folder)} && {command})"
    if around.packages:
        editable = (
            word for folder in around.packages for word in ("-e", f"./{folder}".removesuffix("/."))
        )
        command = f"{_command('pip', 'install', '--no-deps', *editable)} && {command}"
    return f"({_command('cd', history.prefix)} && {command})" if history.prefix else command


def _own_runner(script: str, tests: list[str]) -> str:
    ids = map(TestId.parse, tests)
    labels = (".".join([i.file.removesuffix(".py").replace("/", "."), *i.names]) for i in ids)
    return _command("python", "-B", script, *["test"] * script.endswith("manage.py"), *labels)


def _export(name: str, value: str) -> str:
    """Show only the values that we choose. Another may have come from the builder's environment."""
    if name in ("DJANGO_SETTINGS_MODULE", "PGPORT"):
        return _command("export", f"{name}={value}")
    return f"# Set {name}."


def _generating(history: History) -> Iterator[str]:
    for path, text in history.repository.files:
        if is_secret_file(path):
            yield f"# Supply your own {shlex.quote(history.prefix + path)}."
        elif history.original.files.get(path) == text.encode():
            file = history.prefix + path
            folder = _command("mkdir", "-p", posixpath.dirname(file) or ".")
            yield f"{folder} && {_command('printf', '%s', text)} > {shlex.quote(file)}"


def _command(*words: str) -> str:
    return shlex.join(words)
