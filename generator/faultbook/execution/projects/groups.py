"""A project's named lists of requirements, and which of them are for its tests."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from packaging.utils import canonicalize_name

from faultbook.execution.environments.requirements import requirement_lines
from faultbook.execution.projects import poetry
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.tox import tox_needs

_FOR_TESTS = ("test", "tests", "testing", "hatch-test")
_FOR_DEVELOPMENT = ("dev", "develop", "development", "default")
_FILE_NAMES = (
    *("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "{}_requirements.txt"),
    *("requirements.{}.txt", "requirements/{}.txt", "{}/requirements.txt"),
)


class Groups:
    """Gives lines as in requirements.txt, where `.[name]` stands for one of its own extras."""

    def __init__(self, project: Project, extras: Collection[str]) -> None:
        self.project = project
        self.extras = extras

    def for_tests(self, minor: str) -> list[str]:
        tox = tox_needs(self.project, minor)
        return [*self.named([*_FOR_TESTS, *tox.groups]), *tox.lines]

    def required_by_setup(self) -> list[str]:
        """Give `tests_require`, which was seldom the whole list."""
        required = self.project.setup_option("options", "tests_require") or ()
        return requirement_lines(required if isinstance(required, str) else "\n".join(required))

    def for_development(self) -> list[str]:
        defaults = self.project.setting("tool.uv.default-groups")
        if defaults == "all":
            defaults = self.project.setting("dependency-groups")
        return self.named([*_FOR_DEVELOPMENT, *(defaults or ())])

    def named(self, names: Sequence[str]) -> list[str]:
        return [line for name in dict.fromkeys(names) for line in self._lines(name, ())]

    def _lines(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        setting = self.project.setting
        if canonicalize_name(name) in self.extras and not within:
            yield f".[{name}]"
        for item in _under(name, setting("dependency-groups")) or ():
            if isinstance(item, str):
                yield item
            elif (included := item.get("include-group")) not in within:
                yield from self._lines(included, (*within, name))
        yield from _under(name, setting("tool.pdm.dev-dependencies")) or ()
        group = _under(name, setting("tool.poetry.group")) or {}
        yield from poetry.lines_of(group.get("dependencies"))
        if name == "dev":
            yield from (
                setting("tool.uv.dev-dependencies") or setting("tool.rye.dev-dependencies") or ()
            )
            yield from poetry.lines_of(setting("tool.poetry.dev-dependencies"))
            yield from poetry.lines_of(self.project.toml("Pipfile").get("dev-packages"))
        hatch = _under(
            name, self.project.toml("hatch.toml").get("envs") or setting("tool.hatch.envs")
        )
        for key in ("dependencies", "extra-dependencies"):
            yield from (hatch or {}).get(key, ())
        yield from (f".[{feature}]" for feature in (hatch or {}).get("features", ()))
        files = (pattern.format(name) for pattern in _FILE_NAMES)
        yield from (f"-r {file}" for file in files if self.project.has(file))


def _under(name: str, table: dict[str, Any] | None) -> Any:
    wanted = canonicalize_name(name)
    return next((v for key, v in (table or {}).items() if canonicalize_name(key) == wanted), None)
