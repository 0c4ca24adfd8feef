"""Run Zensical's own command, in a process of its own, since its build may exit the process."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from zensical import collectors
from zensical.main import cli
from zensical.markdown import render as rendering

_CASES_PAGE = re.compile(rb"(\.{0,2}/)*cases/index\.md(#.*)?")
_MARKED_TAG = re.compile(r"<[A-Za-z][\w-]*\s(?=(?:[^<>]*\s)?data-search-exclude[\s=/>])")
_references, _render = collectors.references, rendering.render


def _references_to_others(markdown: bytes, shift: int = 0) -> Iterator[Any]:
    """Hide links to the list of cases from Zensical's validation, which knows only `docs/`."""
    for reference in _references(markdown, shift):
        href = getattr(reference, "href", None)
        if not (href and _CASES_PAGE.fullmatch(markdown[href.start - shift : href.end - shift])):
            yield reference


def _render_with_marks(*arguments: Any, **options: Any) -> dict[str, Any]:
    """Repeat each mark that hides text from search: Zensical takes it out of the content."""
    page: dict[str, Any] = _render(*arguments, **options)
    page["content"] = _MARKED_TAG.sub(r"\g<0>data-fb-unsearched ", page["content"])
    return page


if __name__ == "__main__":
    collectors.references = _references_to_others
    rendering.render = _render_with_marks
    try:
        cli()
    except RuntimeError as error:  # how its Rust side reports a strict build or a bad template
        sys.exit(str(error))
