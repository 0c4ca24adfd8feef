"""The options, from mkdocs.yml. The plugin and the commands read them alike."""

import os
import posixpath
import re
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import is_within
from faultbook.config.options import PYODIDE_CDN, Options, usable_cores
from faultbook.execution.environments.installing import PYTHON_VERSION, Recipe
from faultbook.execution.environments.services import BUILT_IN, Service
from faultbook.records.misspellings import nearest
from faultbook.records.names import id_fault, is_portable_path
from faultbook.records.problems import Field, RecordError
from faultbook.records.validation import convert
from faultbook.repositories.model import Repository

T = TypeVar("T", bound=msgspec.Struct)

_CONFIG_NAMES = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
_OUR_VARIABLES = {
    "PYTHONPATH": "use the repository's `import_from`, or the `paths` option",
    "PYTHONHASHSEED": "`--repeat` tries other seeds",
    "HOME": "it is the run's scratch folder",
}


class _Written(msgspec.Struct):
    """The options as mkdocs.yml has them."""

    records: str = str(Options.records)
    cache_dir: str = str(Options.cache_dir)
    encoding: str | None = None
    python: str | None = None
    paths: list[str] | str = []
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = Options.timeout
    memory: Annotated[int, Meta(ge=32, le=2**24)] = Options.memory
    sandbox: Literal["auto", "required", "off"] = Options.sandbox
    jobs: Annotated[int, Meta(ge=1)] | None = None
    search: Literal["site", "cases"] = Options.search
    strength: bool = Options.strength
    playground: bool | str = False
    repos: dict[str, Any] = {}
    environments: dict[str, Any] = {}


class _WrittenRepository(msgspec.Struct):
    path: str
    url: str | None = None
    install: bool | list[str] | str = False
    environment: str | None = None
    import_from: list[str] | str | None = None
    test_paths: list[str] | str | None = None
    pytest_args: list[str | int] | str = []
    files: dict[str, str] = {}
    watch: bool = True
    releases: bool | list[str] | str = True


class _WrittenEnvironment(msgspec.Struct):
    python: str | float | None = None
    requirements: list[str] | str = []
    groups: list[str] | str | None = None
    variables: dict[str, str | int | float | bool] = {}
    services: list[Any] | str = []
    loopback: bool = False


class _WrittenService(msgspec.Struct):
    start: Annotated[str, Meta(min_length=1)]
    port: Annotated[int, Meta(ge=1024, le=65_535)]


def config_in(folder: Path) -> Path | None:
    return next((folder / name for name in _CONFIG_NAMES if (folder / name).is_file()), None)


def find_config() -> Path | None:
    """Look in this folder and then in those above it, as git finds its repository."""
    here = Path.cwd()
    return next((_short(path) for path in map(config_in, (here, *here.parents)) if path), None)


def options_from(written: Mapping[str, Any], config_file: Path) -> Options:
    try:
        return _options(_typed_options(written), config_file.parent)
    except RecordError as error:
        raise FaultbookError(f"{_short(config_file)}: plugins.faultbook: {error}") from error


def _typed_options(written: Any) -> _Written:
    if not isinstance(written, Mapping):
        raise RecordError("expected options, such as `timeout: 5`")
    # MkDocs gives every plugin `enabled`.
    given = {key: value for key, value in written.items() if key != "enabled"}
    if given.get("sandbox") is False:  # how YAML 1.1 reads `off`
        given["sandbox"] = "off"
    for key in ("sandbox", "search"):  # msgspec's message leaves out the choices
        choices = sorted(get_args(_Written.__annotations__[key]))
        if given.get(key) not in (None, *choices):
            words = " or ".join(f"`{choice}`" for choice in choices)
            raise RecordError(f"is {given[key]!r}, but must be {words}", field=(key,))
    return _typed(given, _Written, ())


def _typed(written: Any, kind: type[T], field: Field) -> T:
    """Check the keys and values at one place. A key with no value keeps its default."""
    known = kind.__struct_fields__
    if not isinstance(written, Mapping | None):
        raise RecordError(f"expected keys, such as `{known[0]}:`", field=field)
    for key in written or ():
        if key not in known:
            raise RecordError(f"unknown option `{key}`{_suggestion(key, known)}", field=field)
    try:
        return convert({k: v for k, v in (written or {}).items() if v is not None}, kind)
    except RecordError as error:
        if not field:
            raise
        raise RecordError(".".join([*map(str, field), str(error)])) from error


def _options(written: _Written, root: Path) -> Options:
    records, cache_dir = _place(written.records, root), _place(written.cache_dir, root)
    paths = {path: _place(path, root) for path in _listed(written.paths)}
    for path, place in paths.items():
        if not place.exists():
            raise RecordError(f"`{path}` does not exist", field=("paths",))
        if is_within(records, place) or is_within(cache_dir, place):
            message = f"`{path}` holds the records or the cache, which their code must not read"
            raise RecordError(f"{message}; name the package's own folder", field=("paths",))
    for option in ("repos", "environments"):
        for name in getattr(written, option):
            if fault := id_fault(name):  # it becomes part of an id, or of a folder's name
                raise RecordError(f"the name `{name}` {fault}", field=(option,))
    environments = {
        name: _recipe(name, entry, root) for name, entry in written.environments.items()
    }
    hidden = (records.absolute(), cache_dir.absolute())
    return Options(
        root=_short(root),
        records=records,
        cache_dir=cache_dir,
        encoding=written.encoding and _encoding(written.encoding),
        python=written.python and _interpreter(written.python, root),
        paths=tuple(paths.values()),
        timeout=written.timeout,
        memory=written.memory,
        sandbox=written.sandbox,
        jobs=written.jobs or usable_cores(),
        search=written.search,
        strength=written.strength,
        playground=_pyodide(written.playground, root),
        repos={
            name: _repository(name, entry, root, environments, hidden)
            for name, entry in written.repos.items()
        },
        environments=environments,
    )


def _encoding(name: str) -> str:
    try:
        b"\xe9".decode(name, "replace")
    except (LookupError, ValueError) as error:
        message = f"`{name}` is not an encoding that Python knows, as `cp1252` is"
        raise RecordError(message, field=("encoding",)) from error
    return name


def _pyodide(written: bool | str, root: Path) -> Path | str | None:
    """Find where Pyodide is. Only a build reads the folder, so `check` works without it."""
    if written is True:
        installed = _place("node_modules/pyodide", root)
        return installed if installed.is_dir() else PYODIDE_CDN
    if not written:
        return None
    if "://" not in written:
        return _place(written, root)
    if not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[^\s?#]*)?", written, re.ASCII):
        message = "must be `true`, `false`, a folder, or a web address with no query or password"
        raise RecordError(message, field=("playground",))
    return re.sub(r"/pyodide\.m?js$", "", written).rstrip("/") + "/"


def _repository(
    name: str, entry: Any, root: Path, environments: Collection[str], hidden: tuple[Path, ...]
) -> Repository:
    field = ("repos", name)
    written = _typed(entry, _WrittenRepository, field)
    if written.environment is not None and written.environment not in environments:
        hint = _suggestion(written.environment, environments)
        message = f"`{written.environment}` is not under `environments`{hint}"
        raise RecordError(message, field=(*field, "environment"))
    if written.url is not None and not re.fullmatch(
        r"https?://[^\s/@?#]+(/[^\s?#]*)?", written.url
    ):
        message = "must be the repository's web address, with `https://` and no password"
        raise RecordError(message, field=(*field, "url"))
    path = _place(written.path, root).absolute()
    if any(is_within(path, folder) for folder in hidden):
        raise RecordError("lies within the records or the cache", field=(*field, "path"))
    folders = [_tree_path(p, (*field, "import_from")) for p in _listed(written.import_from or [])]
    # In a pattern, only a first `/` means "at the root".
    patterns = [
        re.sub(r"^\./", "/", p.replace("\\", "/")) for p in _listed(written.test_paths or [])
    ]
    install = ["."] * written.install if isinstance(written.install, bool) else written.install
    return Repository(
        name=name,
        path=path,
        url=written.url and written.url.rstrip("/").removesuffix(".git"),
        environment=written.environment,
        install=tuple(_tree_path(p, (*field, "install")) for p in _listed(install)),
        import_from=tuple(folders) or None,
        test_paths=tuple(patterns) or None,
        pytest_args=_arguments(written.pytest_args, (*field, "pytest_args")),
        files=tuple((_tree_path(p, (*field, "files")), text) for p, text in written.files.items()),
        watch=written.watch,
        releases=None if written.releases is True else tuple(_listed(written.releases or [])),
        hidden=hidden,
    )


def _recipe(name: str, entry: Any, root: Path) -> Recipe:
    field = ("environments", name)
    written = _typed(entry, _WrittenEnvironment, field)
    if written.python in (3.1, 3.2):
        message = f'YAML reads this as a number, so write it in quotes: "{written.python}0"'
        raise RecordError(message, field=(*field, "python"))
    python = f"{written.python:g}" if isinstance(written.python, float) else written.python or None
    if python and not PYTHON_VERSION.fullmatch(python):
        python = _interpreter(python, root)
    return Recipe(
        name=name,
        python=python,
        requirements=tuple(_listed(written.requirements)),
        groups=None if written.groups is None else tuple(_listed(written.groups)),
        variables=tuple(
            _variable(*pair, (*field, "variables")) for pair in written.variables.items()
        ),
        services=_services(_listed(written.services), (*field, "services")),
        loopback=written.loopback,
        root=root.absolute(),
    )


def _variable(name: str, value: str | float | bool, field: Field) -> tuple[str, str]:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in str(value):
        raise RecordError(f"`{name}` cannot be a variable's name, or its value", field=field)
    if name in _OUR_VARIABLES or name.startswith("FAULTBOOK_"):
        raise RecordError(
            f"`{name}` is the sandbox's own: {_OUR_VARIABLES.get(name, 'remove it')}", field=field
        )
    return name, str(value).lower() if isinstance(value, bool) else str(value)


def _services(entries: list[Any], field: Field) -> tuple[Service, ...]:
    services = []
    for entry in entries:
        if isinstance(entry, Mapping):
            written = _typed(entry, _WrittenService, field)
            services.append(
                Service(f"the service on port {written.port}", written.start, written.port)
            )
        elif entry in BUILT_IN:
            services.append(Service(entry))
        else:
            message = f"`{entry}` is not `postgres`, `redis` or `{{start: COMMAND, port: NUMBER}}`"
            raise RecordError(message + _suggestion(entry, BUILT_IN), field=field)
    return tuple(dict.fromkeys(services))


def _interpreter(python: str, root: Path) -> str:
    """Make a path absolute, and leave a name that is to be looked for on PATH."""
    is_path = os.path.dirname(python) or _place(python, root).exists()
    return os.path.abspath(_place(python, root)) if is_path else python


def _tree_path(written: str, field: Field) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    if not is_portable_path(path) and (path != "." or field[-1] == "files"):
        raise RecordError(f"`{written}` is not a path within the repository", field=field)
    return path


def _arguments(written: list[str | int] | str, field: Field) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(written) if isinstance(written, str) else map(str, written))
    except ValueError as error:
        raise RecordError(str(error).lower(), field=field) from error


def _listed(written: list[str] | str) -> list[str]:
    return [written] if isinstance(written, str) else written


def _suggestion(word: object, known: Collection[str]) -> str:
    meant = nearest(str(word), known)
    return f"; did you mean `{meant}`?" if meant else ""


def _place(path: str, root: Path) -> Path:
    return _short(root / os.path.expanduser(path))


def _short(path: Path) -> Path:
    """Make a path below the working folder relative, since messages and annotations show it."""
    path = Path(os.path.abspath(path))
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
