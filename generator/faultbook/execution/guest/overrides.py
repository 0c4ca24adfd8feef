"""The pytest plugin that sets aside whatever would hide, reorder or repeat a result, or cost time.

The plugins stay loaded, since the configuration and the tests use their options, marks and
fixtures.
"""

from __future__ import annotations

from typing import Any

# By the name under which pytest, or a plugin, stores each option.
_OPTIONS: dict[str, object] = {
    # Stopping early, and choosing by an earlier run.
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "stepwise", "stepwise_skip"), False),
    **dict.fromkeys(("testmon", "usepdb", "trace", "collectonly", "looponfail"), False),
    **dict.fromkeys(("splits", "group", "picked"), None),
    # Other processes.
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "forked": False,
    "workers": None,
    "tests_per_worker": None,
    "parallel_threads": 1,
    "iterations": 1,
    # Order and repetition.
    "randomly_reorganize": False,
    "randomly_seed": 0,
    "reverse": False,
    "random_order_enabled": False,
    "random_order_bucket": "default:none",
    "random_order_seed": "default:0",
    "hypothesis_seed": "0",
    "flake_finder_enable": False,
    # Reports, measurements and linters.
    "no_cov": True,
    "cov_source": (),
    "benchmark_disable": True,
    "codspeed": False,
    **dict.fromkeys(("xmlpath", "htmlpath", "pastebin"), None),
    **dict.fromkeys(("memray", "profile", "profile_svg", "mypy", "flake8", "flakes"), False),
    **dict.fromkeys(("black", "isort", "pep8", "pycodestyle", "pylint", "ruff"), False),
}
_REPEATERS = ("rerunfailures", "flaky", "pytest-retry", "repeat")  # they obey marks too


class Overrides:
    def __init__(self, *, stops_at_failure: bool) -> None:
        self.options = {**_OPTIONS, "maxfail": int(stops_at_failure)}

    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        self._apply(early_config.known_args_namespace)
        yield

    def pytest_cmdline_main(self, config: Any) -> Any:
        self._apply(config.option)
        yield

    def pytest_sessionstart(self, session: Any) -> None:
        plugins = session.config.pluginmanager
        for name in filter(plugins.has_plugin, _REPEATERS):
            plugins.unregister(name=name)

    def _apply(self, options: Any) -> None:
        for name in self.options.keys() & vars(options).keys():
            setattr(options, name, self.options[name])


def plugin(pytest: Any, *, stops_at_failure: bool) -> Overrides:
    """Make the plugin, whose hooks go before all others."""
    for hook in (Overrides.pytest_load_initial_conftests, Overrides.pytest_cmdline_main):
        pytest.hookimpl(hookwrapper=True, tryfirst=True)(hook)
    return Overrides(stops_at_failure=stops_at_failure)
