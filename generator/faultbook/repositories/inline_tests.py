"""Tests that lie within the code that they test, as doctests do."""

import ast
import codecs
import functools
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from faultbook.base.syntax import DEFINITIONS, lines_of, parse
from faultbook.base.test_ids import TestId
from faultbook.repositories.entries import GitTree, with_files
from faultbook.repositories.modules import dotted_name

_PROMPT = ">>> "
_TEXT_FILES = (".rst", ".txt", ".md")

Inline = Mapping[str, Collection[str]]  # modules, with the functions and classes that are tests
Owner = ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef  # of a docstring


def doctests_in(path: str, tree: GitTree) -> dict[str, str]:
    """Give the text of each doctest in a module or a text file, by its id."""
    if not path.endswith((".py", *_TEXT_FILES)) or _PROMPT.encode() not in tree.files.get(
        path, b""
    ):
        return {}
    if not path.endswith(".py"):
        return {f"{path}::{posixpath.basename(path)}": tree.files[path].decode(errors="replace")}
    return {name: text for name, text in docstrings_in(path, tree).items() if _PROMPT in text}


def docstrings_in(path: str, tree: GitTree) -> dict[str, str]:
    """Give the docstring of all that can have one, by the id that its doctest would have."""
    start, owners = f"{path}::{dotted_name(path, tree)}", _owners(tree.files.get(path, b""))
    return {start + name: ast.get_docstring(owner) or "" for name, owner in owners.items()}


def is_doctest(test: str, tree: GitTree) -> bool:
    return test in doctests_in(TestId.parse(test).file, tree)


def doctest_flags(tests: Iterable[str], tree: GitTree) -> tuple[str, ...]:
    """Give the flags with which pytest collects those of the tests that are doctests."""
    ids = list(map(TestId.parse, tests))
    known = {name for file in {each.file for each in ids} for name in doctests_in(file, tree)}
    files = dict.fromkeys(posixpath.basename(each.file) for each in ids if str(each) in known)
    flags = ("--doctest-modules" if f.endswith(".py") else f"--doctest-glob={f}" for f in files)
    return tuple(dict.fromkeys(flags))


def examples_in(text: str) -> set[tuple[str, str]]:
    """List a doctest's examples, each as its code and what that should print."""
    import doctest  # it loads `pdb` and `unittest`, which no other command should wait for

    try:
        return {(each.source, each.want) for each in doctest.DocTestParser().get_examples(text)}
    except ValueError:  # pytest could not read it either
        return set()


def with_inline_tests_of(fixed: GitTree, tree: GitTree, modules: Inline) -> GitTree:
    """Give these modules the fixed version's doctests and tests, and leave them their own code."""
    shared = (path for path in modules if path in tree.files and path in fixed.files)
    grafts = {p: _grafted(tree.files[p], fixed.files[p], modules[p]) for p in shared}
    return with_files(tree, {path: new for path, new in grafts.items() if new != tree.files[path]})


def _grafted(source: bytes, fixed: bytes, tests: Collection[str]) -> bytes:
    ours, theirs = _owners(source), _owners(fixed)
    if source == fixed or not (ours and theirs):
        return source
    lines = source.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    lacking = _imports_of(theirs[""]).items() - _imports_of(ours[""]).items()

    def imports_for(text: str) -> list[str]:
        return sorted(line for name, line in lacking if re.search(rf"\b{name}\b", text))

    edits: list[tuple[int, int, bytes]] = []  # the indexes of the lines to replace, and the text
    for name, owner in theirs.items():
        if name[1:] in tests and not isinstance(owner, ast.Module):
            span, own = lines_of(owner), ours.get(name)
            text = b"".join(fixed.splitlines(keepends=True)[span.start - 1 : span.stop - 1])
            imports = "".join(f"{line}\n" for line in imports_for(text.decode(errors="replace")))
            place = lines_of(own) if isinstance(own, ast.stmt) else [len(lines) + 1, len(lines)]
            edits.append((place[0] - 1, place[-1], b"\n%b%b\n" % (imports.encode(), text)))
        elif name in ours and name[1:].partition(".")[0] not in tests:
            docstring = ast.get_docstring(owner, clean=False) or ""
            if code := "".join(example for example, _ in examples_in(docstring)):
                # Not in the module, where a missing import may be the bug.
                imports = "".join(f"{_PROMPT}{line}\n\n" for line in imports_for(code))
                edits += _docstring_edit(ours[name], imports + docstring, lines)
    for start, end, text in sorted(edits, reverse=True):
        lines[start:end] = [text]
    return b"".join(lines)


def _imports_of(module: Owner) -> dict[str, str]:
    """Give a statement for each name that a module imports at its top."""
    imports = {}
    for statement in (s for s in module.body if isinstance(s, ast.Import | ast.ImportFrom)):
        for alias in (alias for alias in statement.names if alias.name != "*"):
            alone = type(statement)(**{**vars(statement), "names": [alias]})
            imports[alias.asname or alias.name.partition(".")[0]] = ast.unparse(alone)
    return imports


def _docstring_edit(
    owner: Owner, docstring: str, lines: list[bytes]
) -> Iterator[tuple[int, int, bytes]]:
    own = ast.get_docstring(owner, clean=False)
    if own == docstring or not owner.body:
        return
    span = lines_of(owner.body[0])
    indent = lines[span.start - 1][: owner.body[0].col_offset]
    if indent.strip():  # its body is on the line of its `def`
        start, before, after = span.start - 1, indent, lines[span.start - 1][len(indent) :]
        yield start, start + 1, b"%b%b; %b" % (before, ascii(docstring).encode(), after)
    else:
        end = span.start - 1 if own is None else span.stop - 1
        yield span.start - 1, end, indent + ascii(docstring).encode() + b"\n"


@functools.lru_cache(maxsize=64)
def _owners(source: bytes) -> dict[str, Owner]:
    """Find the module, and each class and function, under "" or ".Class.method"."""

    def within(node: ast.AST, prefix: str) -> Iterator[tuple[str, Owner]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFINITIONS):
                yield f"{prefix}.{child.name}", child
            if isinstance(child, ast.ClassDef):
                yield from within(child, f"{prefix}.{child.name}")
            elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler):
                yield from within(child, prefix)

    module = parse(source)
    if module is None:
        return {}
    # Of a property's getter and setter, or of some overloads, the one with a docstring counts.
    found = sorted(within(module, ""), key=lambda each: bool(ast.get_docstring(each[1])))
    return {"": module, **dict(found)}
