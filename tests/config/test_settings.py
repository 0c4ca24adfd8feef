import dataclasses
import pickle
from pathlib import Path

import pytest

from faultbook.base.errors import FaultbookError
from faultbook.config.options import PYODIDE_CDN, Options
from faultbook.config.settings import find_config
from faultbook.execution.environments.installing import Recipe
from faultbook.integrations.config_file import load_options
from faultbook.repositories.model import Repository


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(options="{}", *, text=None):
        Path("mkdocs.yml").write_text(text or f"site_name: S\nplugins:\n- faultbook: {options}\n")
        return load_options(Path("mkdocs.yml"))

    return load


def test_the_defaults_are_the_documented_ones(load):
    options = dataclasses.asdict(load())
    assert options.pop("jobs") >= 1
    assert options == {
        "root": Path(),
        "records": Path("records"),
        "cache_dir": Path(".cache/faultbook"),
        "encoding": None,
        "python": None,
        "paths": (),
        "timeout": 5,
        "memory": 1024,
        "sandbox": "auto",
        "search": "site",
        "strength": False,
        "playground": None,
        "repos": {},
        "environments": {},
        "use_cache": True,
        "allow_regressed": False,
    }


@pytest.mark.parametrize("plugins", ["[faultbook]", "[search]", "{faultbook: }", "[{faultbook: }]"])
def test_a_plugin_without_options_has_the_defaults(load, plugins):
    assert load(text=f"plugins: {plugins}") == Options()


@pytest.mark.parametrize(
    ("written", "pyodide"),
    [
        ("false", None),
        ("true", PYODIDE_CDN),
        ("vendor/python", Path("vendor/python")),
        ("'https://example.org/py'", "https://example.org/py/"),
        ("'https://example.org/py/pyodide.mjs'", "https://example.org/py/"),
    ],
)
def test_the_playground_names_where_pyodide_is(load, written, pyodide):
    assert load(f"{{playground: {written}}}").playground == pyodide


def test_the_playground_is_not_given_an_address_that_it_would_publish_with_a_secret(load):
    with pytest.raises(FaultbookError, match=r"playground: must be .* no query or password"):
        load("{playground: 'https://ada:secret@example.org/'}")


def test_plugins_may_be_a_mapping(load):
    assert load(text="plugins: {search: {}, faultbook: {timeout: 2}}").timeout == 2


def test_a_bare_off_turns_the_sandbox_off(load):
    assert load("{sandbox: off}").sandbox == "off"


def test_options_may_come_from_the_environment_and_from_a_parent_file(load, monkeypatch):
    monkeypatch.setenv("SECONDS_ALLOWED", "9")
    Path("base.yml").write_text("plugins: {faultbook: {timeout: !ENV SECONDS_ALLOWED}}")
    assert load(text="INHERIT: base.yml").timeout == 9


def test_paths_are_relative_to_the_nearest_config_above(load, tmp_path, monkeypatch):
    load("{records: bugs}")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path / "docs")
    assert load_options(find_config()).records.resolve() == (tmp_path / "bugs").resolve()


def test_repositories_and_environments_are_read_as_people_type_them(load, tmp_path):
    options = load(
        text="""
        plugins:
          - faultbook:
              repos:
                shop:
                  path: ..
                  url: https://example.com/acme/shop.git/
                  environment: shop
                  import_from: ./lib/
                  test_paths: [./checks]
                  pytest_args: -m "not slow"
                  files: {./lib/_version.py: V = 0}
                  watch: no
              environments:
                shop: {python: 3.12, requirements: freezegun, loopback: true}
                own: {python: ./venv}
                bare:
        """
    )
    assert options.repos["shop"] == Repository(
        name="shop",
        path=tmp_path.parent,
        url="https://example.com/acme/shop",
        environment="shop",
        import_from=("lib",),
        test_paths=("/checks",),
        pytest_args=("-m", "not slow"),
        files=(("lib/_version.py", "V = 0"),),
        watch=False,
        hidden=(tmp_path / "records", tmp_path / ".cache/faultbook"),
    )
    assert list(options.environments.values()) == [
        Recipe(
            name="shop", python="3.12", requirements=("freezegun",), loopback=True, root=tmp_path
        ),
        Recipe(name="own", python=str(tmp_path / "venv"), root=tmp_path),
        Recipe(name="bare", root=tmp_path),
    ]
    assert pickle.loads(pickle.dumps(options)) == options


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("{timeuot: 1}", "unknown option `timeuot`; did you mean `timeout`?"),
        ("{timeout: 0}", "timeout: expected `float` > 0"),
        ("{jobs: many}", "jobs: expected `int"),
        ("{sandbox: maybe}", "sandbox: is 'maybe', but must be `auto` or `off` or `required`"),
        ("{paths: [src]}", "paths: `src` does not exist"),
        ("{paths: [.]}", "holds the records or the cache"),
        ("{repos: {shop: }}", "repos.shop.path: this required field is missing"),
        ("{repos: {shop: .}}", "repos.shop: expected keys, such as `path:`"),
        ("{repos: {shop: {pth: .}}}", "repos.shop: unknown option `pth`; did you mean `path`?"),
        ("{repos: {a/b: {path: .}}}", "repos: the name `a/b` must"),
        ("{repos: {a: {path: records}}}", "repos.a.path: lies within the records"),
        ("{repos: {a: {path: ., environment: b}}}", "`b` is not under `environments`"),
        ("{repos: {a: {path: ., url: 'https://me:pw@example.com'}}}", "url: must be"),
        ("{repos: {a: {path: ., import_from: ../x}}}", "`../x` is not a path within"),
        ("{repos: {a: {path: ., files: {/x: y}}}}", "`/x` is not a path within"),
        ("{environments: {a: {python: 3.10}}}", 'write it in quotes: "3.10"'),
        ("{environments: {a: {loopback: 2}}}", "environments.a.loopback: expected `bool`"),
        ("{repos: {a: {path: ., install: [../x]}}}", "install: `../x` is not a path within"),
        ("{environments: {a: {services: [postgress]}}}", "did you mean `postgres`"),
        ("{environments: {a: {services: [{start: x}]}}}", "services.port: this required"),
        ("{environments: {a: {variables: {PYTHONPATH: x}}}}", "use the repository's `import_from`"),
        ("[1]", "expected options"),
    ],
)
def test_a_bad_option_is_named_with_its_file(load, options, cause):
    with pytest.raises(FaultbookError) as error:
        load(options)
    assert str(error.value).startswith("mkdocs.yml: plugins.faultbook: ")
    assert cause in str(error.value)


@pytest.mark.parametrize("text", ["plugins: [", "12"])
def test_a_config_that_cannot_be_read_is_named(load, text):
    with pytest.raises(FaultbookError, match=r"^mkdocs\.yml: "):
        load(text=text)
