"""What one worker keeps to install projects: their environments, and a runner for each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from faultbook.execution.environments.environment import Environment
from faultbook.execution.environments.installing import Installed
from faultbook.execution.environments.pinned import install_pinned, pinned_name
from faultbook.execution.environments.pythons import Python
from faultbook.execution.environments.resolving import Origins
from faultbook.execution.environments.services import Service
from faultbook.execution.runner import Runner

_WARM_RUNNERS = 4  # each has a server running


class Prepare(Protocol):
    def __call__(
        self, python: str, *, variables: Sequence[tuple[str, str]], services: Sequence[Service]
    ) -> Environment: ...


class Workshop:
    def __init__(
        self,
        cache_dir: Path,
        prepare: Prepare,
        new_runner: Callable[[Environment], Runner],
        say: Callable[[str], None],
    ) -> None:
        self.cache_dir = cache_dir
        self.say = say
        self._prepare = prepare
        self._new_runner = new_runner
        self._environments: dict[object, tuple[Installed, Environment]] = {}
        self._runners: dict[str, Runner] = {}

    def environment(
        self,
        lines: tuple[str, ...],
        origins: Origins,
        python: Python,
        variables: tuple[tuple[str, str], ...],
        services: tuple[Service, ...] = (),
    ) -> tuple[Installed, Environment]:
        """Give the environment of these exact versions. Raises `InstallError`."""
        name = pinned_name(lines, origins, python)
        if (key := (name, variables, services)) not in self._environments:
            installed = install_pinned(lines, origins, python, self.cache_dir, self.say)
            environment = self._prepare(installed.python, variables=variables, services=services)
            folder = str(Path(installed.python).parent.parent)
            self._environments[key] = installed, replace(environment, pins=name, tools=(folder,))
        return self._environments[key]

    def runner(self, environment: Environment) -> Runner:
        key = environment.identity
        runner = self._runners.pop(key) if key in self._runners else self._new_runner(environment)
        self._runners[key] = runner
        if len(self._runners) > _WARM_RUNNERS:
            list(self._runners.values())[-_WARM_RUNNERS - 1].executor.close()  # until its next run
        return runner

    def forget_starved_runs(self) -> None:
        for runner in self._runners.values():
            runner.forget_starved_runs()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()
