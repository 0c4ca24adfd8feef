"""Add the plugin to an existing mkdocs.yml, keeping the file's comments and tags."""

import io
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from faultbook.base.errors import FaultbookError

# A round trip evens out the indentation, so only this key makes one, or all of a file in braces.
_EDITED = re.compile(r"(?m)\A\s*\{(?s:.*)|^plugins:.*\n((#.*\n|\n)*[ -].*\n)*|\Z")


class Edit(NamedTuple):
    content: bytes
    copied_from: Path | None  # the inherited file whose list had to be repeated


def with_plugin(path: Path, options: dict[str, Any] | None = None) -> Edit:
    """Make the file's new content, in which the plugin is listed and has these options too."""
    try:
        original = path.read_bytes().decode()
        text = path.read_text(encoding="utf-8-sig").removesuffix("\n") + "\n"
        old = next(_EDITED.finditer(text))
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 2**20
        part, _, offset = load_yaml_guess_indent(old[0] or "plugins:", yaml=yaml)
        offset = 2 if offset is None else offset
        yaml.indent(sequence=offset + 2, offset=offset)
        copied_from = None
        if part.get("plugins") is None:
            part["plugins"], copied_from = _starting_plugins(path)
        elif part["plugins"].tag.value:
            raise ValueError("a tag such as !ENV decides what the plugins are")
        _add_entry(part["plugins"], options or {})
        yaml.dump(part, new := io.StringIO())
        text = text[: old.start()] + ("" if old[0] else "\n") + new.getvalue() + text[old.end() :]
        YAML().load(text)  # fails if another key shares the plugins through an anchor
        if text.count("#") < original.count("#"):
            raise ValueError("ruamel drops some comments, such as those within brackets")
    except (ValueError, TypeError, AttributeError, YAMLError, RecursionError) as error:
        raise FaultbookError(
            f"{path}: plugins: cannot be edited safely, so nothing was changed; "
            f"add `faultbook` to them yourself{f', with {json.dumps(options)}' if options else ''}"
        ) from error
    text = text.replace("\n", "\r\n" if "\r\n" in original else "\n")
    return Edit(text.encode("utf-8-sig" if original[0] == "\ufeff" else "utf-8"), copied_from)


def _starting_plugins(path: Path, *, inherited: bool = False) -> tuple[Any, Path | None]:
    """Find the plugins that a file without any gets, and the inherited file that lists them."""
    config = YAML().load(path)
    if "plugins" not in config and "INHERIT" in config:
        return _starting_plugins(path.parent / config["INHERIT"], inherited=True)
    if config.get("plugins") is None:
        return ["search"], None  # MkDocs' default
    if not inherited:
        raise ValueError("the plugins are not under a plain `plugins:`")
    # MkDocs merges mappings, but a list replaces a list.
    return ({}, None) if isinstance(config["plugins"], dict) else (config["plugins"], path)


def _add_entry(plugins: Any, options: dict[str, Any]) -> None:
    """List the plugin last, unless it is listed already, and give it the options."""
    if isinstance(plugins, dict):
        _merge(plugins, {"faultbook": options})
        return
    names = [next(iter(item)) if isinstance(item, dict) else item for item in plugins]
    index = [*names, "faultbook"].index("faultbook")
    if index == len(names):
        plugins.append("faultbook")
    if options:
        entry = plugins[index] = {} if plugins[index] == "faultbook" else plugins[index]
        _merge(entry, {"faultbook": options})


def _merge(written: dict[str, Any], options: dict[str, Any]) -> Any:
    for key, value in options.items():
        written[key] = _merge(written.get(key) or {}, value) if isinstance(value, dict) else value
    return written
