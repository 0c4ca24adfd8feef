"""Parse YAML 1.2, and keep the line of every field."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from faultbook.base.text import clip
from faultbook.records import limits
from faultbook.records.json_text import TOO_DEEP
from faultbook.records.problems import Field, RecordError

_TAG_PREFIX = "tag:yaml.org,2002:"


def parse_yaml(text: str, is_text: Callable[[Field], bool]) -> tuple[Any, dict[Field, int]]:
    """Parse to data and lines. Where `is_text` holds, a scalar stays as typed: `id: 007`."""
    yaml = YAML(typ="safe", pure=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(error, text) from error
    except RecursionError as error:
        raise RecordError(TOO_DEEP) from error
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise RecordError(f"is not valid YAML: {str(error).splitlines()[0]}", line=line) from error
    builder = _Builder(yaml, is_text)
    return (None if root is None else builder.build(root, ())), builder.lines


def _syntax_error(error: MarkedYAMLError, text: str) -> RecordError:
    mark = error.problem_mark or error.context_mark
    cause = error.problem or error.context or ""
    if pasted := re.search(r"(?m)^[ -]*(\w+:)?\xa0", text):
        line = text.count("\n", 0, pasted.start()) + 1
        cause += f"; line {line} has a no-break space, where YAML needs a plain one"
    elif text.startswith("```"):
        cause += "; remove the Markdown fence around it"
    elif "'\\t'" in cause:
        cause += "; indent with spaces"
    elif "cannot start any token" in cause or "mapping values" in cause:
        cause += "; put quotes around text that starts with a symbol or holds `: `"
    return RecordError(f"is not valid YAML: {cause}", line=mark.line + 1 if mark else None)


class _Builder:
    def __init__(self, yaml: YAML, is_text: Callable[[Field], bool]) -> None:
        self.constructor = yaml.constructor
        self.is_text = is_text
        self.lines: dict[Field, int] = {}
        self.values_left = limits.YAML_VALUES
        self.text_left = limits.RECORD_SIZE

    def build(self, node: Node, field: Field, depth: int = 0) -> Any:
        self.count_against_limits(node, depth)
        self.lines.setdefault(field, node.start_mark.line + 1)
        tag = str(node.tag).removeprefix(_TAG_PREFIX)
        if isinstance(node, ScalarNode):
            return self.scalar(node, tag, field)
        if isinstance(node, SequenceNode) and tag == "seq":
            return [self.build(item, (*field, i), depth + 1) for i, item in enumerate(node.value)]
        if isinstance(node, MappingNode) and tag in ("map", "set"):
            mapping = self.mapping(node, field, depth)
            return set(mapping) if tag == "set" else mapping
        raise _error_at(node, f"the tag `{tag}` is not supported")

    def count_against_limits(self, node: Node, depth: int) -> None:
        self.values_left -= 1
        self.text_left -= len(node.value)
        if self.values_left < 0 or self.text_left < 0:
            size = f"{limits.YAML_VALUES:,} values or {limits.RECORD_SIZE // limits.MIB} MiB"
            raise _error_at(node, f"exceeds the limit of {size}, with its aliases expanded")
        if depth >= limits.NESTING:
            raise _error_at(node, TOO_DEEP)

    def scalar(self, node: ScalarNode, tag: str, field: Field) -> Any:
        if tag in ("str", "timestamp", "value", "merge") or (tag != "null" and self.is_text(field)):
            return node.value
        if tag not in ("null", "bool", "int", "float", "binary"):
            raise _error_at(node, f"the tag `{tag}` is not supported")
        if tag == "int" and len(node.value) > limits.DIGITS // 2:  # hexadecimal ones grow in print
            raise _error_at(node, f"holds a number of more than {limits.DIGITS // 2:,} digits")
        try:
            with warnings.catch_warnings(action="ignore"):
                return self.constructor.construct_object(node)
        except (YAMLError, ValueError, LookupError) as error:
            raise _error_at(node, f"`{clip(node.value, 60)}` is not a valid {tag}") from error

    def mapping(self, node: MappingNode, field: Field, depth: int) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        merged: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            if str(key_node.tag) == _TAG_PREFIX + "merge":
                merged = self.merge(value_node, field, depth) | merged
                continue
            key = self.key(key_node, depth)
            place = (*field, str(key))
            if key in own:
                first = self.lines.get(place, node.start_mark.line + 1)
                message = f"the key `{clip(str(key), 60)}` is repeated (first on line {first})"
                raise _error_at(key_node, message)
            self.lines[place] = key_node.start_mark.line + 1
            own[key] = self.build(value_node, place, depth + 1)
        return merged | own

    def key(self, node: Node, depth: int) -> Any:
        if isinstance(node, MappingNode):
            raise _error_at(node, "a mapping cannot be a key; put quotes around text in braces")
        self.count_against_limits(node, depth)
        if isinstance(node, SequenceNode):
            return tuple(self.key(item, depth + 1) for item in node.value)
        return self.build(node, (), depth)

    def merge(self, node: Node, field: Field, depth: int) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        for parent in node.value if isinstance(node, SequenceNode) else [node]:
            mapping = self.build(parent, field, depth + 1)
            if not isinstance(mapping, dict):
                raise _error_at(parent, "`<<` takes a mapping, or a list of mappings")
            merged = mapping | merged
        return merged


def _error_at(node: Node, message: str) -> RecordError:
    return RecordError(message, line=node.start_mark.line + 1)
