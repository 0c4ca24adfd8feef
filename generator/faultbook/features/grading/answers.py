"""Find the code in what a model answered. Code is parsed here, never run."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from faultbook.base.syntax import lines_of, parse
from faultbook.base.text import source_lines
from faultbook.features.grading.blocks import defined_in, joined_blocks, undefined_in
from faultbook.records.patch_text import FENCE

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PYTHON = re.compile(r"(py(thon)?[\d.]*)?")
_NO_CODE = re.compile(r"(\s|#[^\n]*+)*+")
_BODY = re.compile(r"([ \t]*+(#[^\n]*+)?\r?\n)*+[ \t]")
# Models also open a fence at the end of a sentence, and close it at the end of a line of code.
_OPENING = re.compile(r"([ \t]*+)[^`]*?(`{3,}+|(?<!\S)~{3,}+)[ \t]*+([\w.+-]*+)[^`]*+")


class _Block(NamedTuple):
    language: str
    text: str


def code_in(answer: str, entry: str, wanted: Collection[str] = ()) -> str:
    """Take the code out of its Markdown fence, if it has one. Give "" if there is no code.

    The last block that defines the entry is the answer: an earlier one often quotes the bug, and
    a later one shows how to call it. It gets the other blocks that define what it needs, or
    another name that is `wanted`.
    """
    if FENCE.search(answer) and not _is_python(answer):
        before, *blocks = _blocks(answer)
        codes = [block.text for block in blocks if _PYTHON.fullmatch(block.language)]
        if has_code(before.text) and _is_python(before.text):  # the prompt opened the fence
            codes = [before.text, *codes] if not _is_body(before.text) else [before.text]
        if any(map(has_code, codes)):
            return joined_blocks(codes, _main_block(codes, entry), wanted)
        return ""
    return answer if has_code(answer) else ""


def completed(completion: str, broken: str, entry: str) -> str:
    """Put a completion after its prompt: the broken code, as far as the entry's docstring.

    One that has its own `def` gets only what stands above the entry, and only if it needs that.
    A whole module must not inherit a bug from there.
    """
    module = parse(broken)
    functions = (s for s in (module.body if module else ()) if isinstance(s, _FUNCTIONS))
    function = next((f for f in functions if f.name == entry), None)
    if module is None or function is None:
        return completion
    lines = [f"{line}\n" for line in source_lines(broken)]
    # Scripts often strip what a model wrote, and with that its first line's indentation.
    indented = " " * function.body[0].col_offset + completion
    if not _is_body(completion) and not _defines(completion, entry) and _is_python(indented):
        completion = indented
    if _is_body(completion):
        return "".join(lines[: _prompt_length(function)]) + completion
    above = module.body[: module.body.index(function)]
    if undefined_in(parse(completion)).isdisjoint(defined_in(above)):
        return completion
    return "".join(lines[: above[-1].end_lineno]) + completion


def has_code(text: str) -> bool:
    return not _NO_CODE.fullmatch(text)


def _main_block(codes: list[str], entry: str) -> int:
    """Pick the last block with a `def` of the entry, or else that binds it, or else the first."""
    written = re.compile(rf"(?m)^((async +)?def|class) +{re.escape(entry.partition('.')[0])}\b")
    writing = [n for n, code in enumerate(codes) if written.search(code)]
    binding = [n for n, code in enumerate(codes) if _defines(code, entry)]
    return (writing or binding or [next(n for n, c in enumerate(codes) if has_code(c))])[-1]


def _defines(code: str, entry: str) -> bool:
    name = re.escape(entry.partition(".")[0])
    starts = r"(async +)?def +|class +|(from|import) .*\b|(?=\w+ *[:=])"
    return re.search(rf"(?m)^({starts}){name}\b", code) is not None


def _is_body(text: str) -> bool:
    return _BODY.match(text) is not None


def _is_python(text: str) -> bool:
    return parse(f"def _():\n{text}" if _is_body(text) else text) is not None


def _blocks(answer: str) -> Iterator[_Block]:
    """Yield what stands before the first fence, and then each block, even one that is cut off."""
    lines = iter(source_lines(answer))
    before: list[str] | None = []
    for line in lines:
        if opening := _OPENING.fullmatch(line):
            if before is not None:
                yield _Block("", "".join(before))
                before = None
            margin, fence, language = opening.groups()
            yield _Block(language.lower(), "".join(_until_fence(lines, fence, margin)))
        elif before is not None:
            before.append(f"{line}\n")
    if before is not None:
        yield _Block("", "".join(before))


def _until_fence(lines: Iterator[str], fence: str, margin: str) -> Iterator[str]:
    for line in lines:
        line = line.removeprefix(margin)
        code = line.rstrip().rstrip(fence[0])
        is_in_docstring = code.isspace() and len(code.expandtabs()) >= 4
        if line.rstrip().endswith(fence) and not is_in_docstring:
            yield f"{code}\n" if code.strip() else ""
            return
        yield f"{line}\n"


def _prompt_length(function: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    first = function.body[0]
    if ast.get_docstring(function) is not None:
        return first.end_lineno or first.lineno
    return lines_of(first).start - 1
