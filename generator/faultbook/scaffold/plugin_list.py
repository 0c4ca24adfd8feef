"""Adding the plugin to an existing mkdocs.yml.

A YAML writer would restyle the file, so text is only inserted, and the result is parsed again to
prove that nothing else changed.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from faultbook.errors import FaultbookError

_BOM = "\ufeff"
_DEFAULT = "plugins:\n  - search\n"  # what MkDocs loads when no plugins are listed


class Edit(NamedTuple):
    content: bytes
    copied_from: Path | None  # the inherited file whose list had to be repeated


class _UnfamiliarError(Exception):
    pass


def with_plugin(path: Path) -> Edit:
    try:
        original = path.read_bytes().decode()
        text = original.removeprefix(_BOM)
        newline = "\r\n" if "\r\n" in text else "\n"
        listed, copied_from = _with_plugins_key(text, path, newline)
        edited = _with_entry(listed, newline)
        _verify(text, listed, edited)
    except (_UnfamiliarError, UnicodeError, YAMLError, RecursionError) as error:
        raise FaultbookError(
            f"{path}: plugins: cannot be edited safely, so nothing was changed; "
            "add `faultbook` to them yourself"
        ) from error
    return Edit((original.removesuffix(text) + edited).encode(), copied_from)


def _with_plugins_key(text: str, path: Path, newline: str) -> tuple[str, Path | None]:
    """The same site, with its plugins in a collection of its own to which one can be added."""
    root = _parse(text)
    if found := _entry(root, "plugins"):
        key, value = found
        if not value.tag.endswith(":null"):
            return text, None
        colon = text.index(":", key.end_mark.index) + 1
        return (
            f"{text[:colon]} [search]{text[value.end_mark.index if value.value else colon :]}",
            None,
        )
    block, parent = _inherited_plugins(root, path)
    if root.flow_style:
        if parent:
            raise _UnfamiliarError
        return _append_flow(text, root, f"plugins: {'[search]' if block else '{}'}"), None
    block = block or "plugins: {}\n"
    block = "".join(" " * _column(root) + line + newline for line in block.splitlines())
    return _insert_lines(text, root.end_mark.index, newline + block, newline), parent


def _inherited_plugins(root: MappingNode, path: Path) -> tuple[str | None, Path | None]:
    """The text to start from, and its file. MkDocs merges mappings, but a list replaces a list."""
    if not (inherit := _entry(root, "INHERIT")):
        return _DEFAULT, None
    if not inherit[1].tag.endswith(":str"):
        raise _UnfamiliarError
    parent = path.parent / inherit[1].value
    text = parent.read_text(encoding="utf-8-sig")
    root = _parse(text)
    if not (found := _entry(root, "plugins")):
        return _inherited_plugins(root, parent)
    key, value = found
    if isinstance(value, MappingNode):
        return None, None
    if value.tag.endswith(":null"):
        return _DEFAULT, None
    end = value.end_mark.index if getattr(value, "flow_style", True) else _block_end(text, value)
    return text[key.start_mark.index : end], parent


def _with_entry(text: str, newline: str) -> str:
    key, plugins = _entry(_parse(text), "plugins") or (None, None)
    if key is None or not isinstance(plugins, SequenceNode | MappingNode):
        raise _UnfamiliarError
    is_alias = plugins.start_mark.index < key.start_mark.index
    if is_alias or str(plugins.tag).startswith("!"):
        raise _UnfamiliarError
    is_list = isinstance(plugins, SequenceNode)
    entry = "faultbook" if is_list else "faultbook: {}"
    if plugins.flow_style:
        return _append_flow(text, plugins, entry)
    line = f"{_indent(text, plugins)}{'- ' if is_list else ''}{entry}{newline}"
    return _insert_lines(text, _block_end(text, plugins), line, newline)


def _verify(original: str, listed: str, edited: str) -> None:
    before, between, after = (dict(_shape(_parse(t))[1]) for t in (original, listed, edited))
    key = ("tag:yaml.org,2002:str", "plugins")
    if after.pop(key)[1][:-1] != between[key][1]:
        raise _UnfamiliarError
    before.pop(key, None)
    if before != after:
        raise _UnfamiliarError


def _shape(node: Node) -> tuple[str | None, Any]:
    """What a node means, without running its tags."""
    if isinstance(node, MappingNode):
        return node.tag, tuple((_shape(key), _shape(value)) for key, value in node.value)
    return node.tag, node.value if isinstance(node, ScalarNode) else tuple(map(_shape, node.value))


def _parse(text: str) -> MappingNode:
    root = YAML(typ="safe", pure=True).compose(text)
    if not isinstance(root, MappingNode):
        raise _UnfamiliarError
    return root


def _entry(mapping: MappingNode, name: str) -> tuple[Any, Any] | None:
    """The last, which is the one that MkDocs takes."""
    found = next((pair for pair in reversed(mapping.value) if pair[0].value == name), None)
    if found is None and any(key.value == "<<" for key, _ in mapping.value):
        raise _UnfamiliarError  # it may come from there
    return found


def _column(mapping: MappingNode) -> int:
    return int(mapping.value[0][0].start_mark.column)


def _indent(text: str, block: Node) -> str:
    if isinstance(block, MappingNode):
        return " " * _column(block)
    start = text.rfind("\n", 0, block.start_mark.index) + 1
    dash = re.compile(r"^ *(?=-\s)", re.MULTILINE).search(text, start)
    if dash is None:
        raise _UnfamiliarError
    return dash[0]


def _block_end(text: str, block: Node) -> int:
    """Before the blank lines and comments that introduce the next key."""
    depth = len(_indent(text, block))
    lines = text[: block.end_mark.index].splitlines(keepends=True)
    while re.fullmatch(rf"\s*| {{0,{depth}}}#.*\s*", lines[-1]):
        lines.pop()
    return sum(map(len, lines))


def _insert_lines(text: str, index: int, lines: str, newline: str) -> str:
    head = text[:index]
    return head + ("" if head.endswith("\n") else newline) + lines + text[index:]


def _append_flow(text: str, collection: Node, entry: str) -> str:
    if not collection.value:
        index = collection.end_mark.index - 1
        return text[:index] + entry + text[index:]
    last = collection.value[-1]
    index = (last[1] if isinstance(collection, MappingNode) else last).end_mark.index
    return f"{text[:index]}, {entry}{text[index:]}"
