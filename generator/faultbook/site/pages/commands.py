"""The plain git and pytest commands with which a reader sees a repository's bug, and its fix."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from faultbook.base.test_ids import TestId
from faultbook.checking.surroundings import Surroundings
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import NEIGHBOURS
from faultbook.execution.environments.environment import LOCALE
from faultbook.execution.environments.installing import Installed
from faultbook.records.model import Role
from faultbook.records.secret_files import is_secret_file
from faultbook.repositories.history import History
from faultbook.repositories.overlay import changed_tests, import_folders

SOLUTION_PATCH = "solution.patch"

_PIP = ".venv/bin/pip"  # by its path, so that if there is none, no other Python is changed
_MAX_NAMED = 20  # tests; past that, their files stand for them
_WRITE_HELPERS = """import base64, json, pathlib, sys
for name, data in json.load(open("record.json", "rb"))["files"].items():
    file = pathlib.Path(sys.argv[1], name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data.encode() if isinstance(data, str) else base64.b64decode(data["base64"]))
"""


class Fetch(NamedTuple):
    """A file of the site to download. Without `site_url`, only the browser knows its address."""

    url: str  # from the site's root
    saved_as: str | None = None


Line = str | Fetch


@dataclass(frozen=True)
class GitSession:
    history: History
    outcomes: Mapping[str, Outcome]
    pytest_arguments: Sequence[str]
    packages: Sequence[str]  # of the fixed version
    installed: Installed
    around: Surroundings

    def of_case(self, url: str) -> list[Line]:
        """Write a shell session, if a test fails on broken."""
        if not self._tests:
            return []
        history, fix = self.history, self.history.changes["fixed"].commit
        before = self.around.broken_packages or self.packages
        lines = [
            *self._start(url, before),
            "",
            "# The broken code, with the tests of the fix: they fail.",
        ]
        lines += [*self._checking_out(history.broken.id), *self._taking_tests(), *self._around()]
        lines += [self._pytest("broken"), "", "# The fixed code: they pass."]
        if fix:
            lines += self._checking_out(fix.id, "--force")
        else:
            lines += [
                _command(
                    "git", "apply", *(f"--exclude={p}" for p in self._test_files), "fixed.patch"
                )
            ]
        lines += [self._installing(self.packages)] * (list(before) != list(self.packages))
        lines += self._writing_helpers() if fix else []
        return [*lines, self._pytest("fixed")]

    def of_solution(self, url: str, case_url: str) -> list[Line]:
        """Write the session for a submitted patch, if one of the case's tests fails on broken."""
        if not self._tests:
            return []
        lines = [
            *self._start(case_url, self.around.broken_packages or self.packages),
            Fetch(url + SOLUTION_PATCH),
        ]
        lines += ["", "# The submitted code, with the tests of the fix."]
        lines += self._checking_out(self.history.broken.id)
        lines += [f"git apply {SOLUTION_PATCH}"]
        return [*lines, *self._taking_tests(), *self._around(), self._pytest("broken")]

    @cached_property
    def _tests(self) -> list[str]:
        """Name the functions to run. Those that pass may prepare for one that fails."""
        seen = self.outcomes["broken"].observations if "broken" in self.outcomes else []
        passes = {TestId.parse(s.check): s.passed for s in seen if s.test and s.check != NEIGHBOURS}
        # git cannot bring a doctest without the code around it.
        tests = [test for test in passes if test.file not in self.history.inline]
        failing = [test for test in tests if not passes[test]]
        for some in (tests, failing) if failing else ():
            if len(functions := dict.fromkeys(test.function for test in some)) <= _MAX_NAMED:
                return list(functions)
        return list(dict.fromkeys(test.file for test in failing))

    @cached_property
    def _test_files(self) -> list[str]:
        """List what broken takes from the fix, from the top of the checkout."""
        history = self.history
        paths = changed_tests(history.original, history.changes["fixed"].after, history.repository)
        paths += filter(
            None, [history.changed_config(TestId.parse(test).file for test in self._tests)]
        )
        return [history.prefix + path for path in paths]

    def _start(self, url: str, packages: Sequence[str]) -> Iterator[Line]:
        name = self.history.repository.name
        if self.history.repository.url:
            yield 'cd "$(mktemp -d)"'  # so that if the clone fails, no other checkout is changed
            yield f"{cloning(self.history)} && {_command('cd', name)}"
        else:
            yield f"# In a fresh clone of {name}:"
        yield f"python{minor_of(self.installed.version)} -m venv .venv && . .venv/bin/activate"
        yield self._installing(packages)
        yield _command(
            "export", "PYTHONHASHSEED=0", *(f"{key}={value}" for key, value in LOCALE.items())
        )
        if self.history.changes["fixed"].commit is None:
            yield Fetch(f"{url}fixed.patch")
        if self._helpers:
            yield Fetch(f"{url}record.json")

    def _installing(self, packages: Sequence[str]) -> str:
        return _command(_PIP, "install", *["--no-deps"] * self.installed.is_declared, *packages)

    def _checking_out(self, commit: str, *flags: str) -> Iterator[str]:
        yield _command("git", "checkout", *flags, "--detach", commit[:12])
        if self.history.prefix or ".gitmodules" in self.history.original.files:
            yield _command(
                "git", "submodule", "update", "--init", "--recursive", self.history.prefix or "."
            )

    def _taking_tests(self) -> Iterator[str]:
        paths, fix = self._test_files, self.history.changes["fixed"].commit
        if paths and fix:
            yield _command("git", "restore", "-s", fix.id[:12], "--", *paths)
        elif paths:
            yield _command("git", "apply", *(f"--include={path}" for path in paths), "fixed.patch")

    def _around(self) -> Iterator[str]:
        yield from _generating(self.history)
        yield from self._writing_helpers()
        yield from (
            f"# Supply your own {shlex.quote(name)}."
            for name in self.history.helpers
            if is_secret_file(name)
        )
        yield from (f"# Start {service}." for service in self.around.services)
        yield from (_export(name, value) for name, value in self.around.variables)

    @property
    def _helpers(self) -> list[str]:
        return [name for name in self.history.helpers if not is_secret_file(name)]

    def _writing_helpers(self) -> list[str]:
        return [_command("python", "-c", _WRITE_HELPERS, self.history.prefix or ".")] * bool(
            self._helpers
        )

    def _pytest(self, role: Role) -> str:
        history, around, tests = self.history, self.around, self._tests
        path = shlex.quote(":".join(import_folders(history.trees[role], history.repository)))
        if around.folder != ".":
            tests = [test.removeprefix(f"{around.folder}/") for test in tests]
        # With -B, no bytecode of one version is taken for the other's.
        command = _command("python", "-B", "-m", "pytest", *self.pytest_arguments, *tests)
        if not history.repository.install:
            command = f"PYTHONPATH={path} PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {command}"
        elif around.django_script:  # only it knows the settings
            command = _own_runner(posixpath.relpath(around.django_script, around.folder), tests)
        elif around.folders:
            path = ":".join(posixpath.relpath(folder, around.folder) for folder in around.folders)
            command = f"PYTHONPATH={shlex.quote(path)} {command}"
        if around.folder != ".":
            command = f"({_command('cd', around.folder)} && {command})"
        if history.prefix:
            command = f"({_command('cd', history.prefix)} && {command})"
        folders = (posixpath.normpath(history.prefix + folder) for folder in around.packages)
        editable = [word for folder in folders for word in ("-e", f"./{folder}".removesuffix("/."))]
        return (
            f"{_command(_PIP, 'install', '--no-deps', *editable)} && {command}"
            if editable
            else command
        )


def cloning(history: History) -> str:
    name, url = history.repository.name, history.repository.url
    return _command("git", "clone", url, name) if url else f"# Clone the repository into {name}/."


def minor_of(python: str) -> str:
    return ".".join(python.split(".")[:2])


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
