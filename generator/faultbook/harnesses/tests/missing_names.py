"""Telling a test that names what does not exist from one that meets a bug."""

import re
from collections.abc import Callable

_MISSING_NAME = re.compile(
    r"(?:ImportError|ModuleNotFoundError|NameError): .*"
    r"|AttributeError: (?!'(?:NoneType|str|bytes|int|float|bool|list|tuple|dict|set)' object).*"
    r"|TypeError: .*(?:unexpected|invalid|takes no) keyword argument.*"
    r"|TypeError: [\w.]+\(\) takes (?:no arg|.* arguments? but \d+ (?:was|were) given).*",
    re.DOTALL,
)
_FRAME = re.compile(r'(?m)^ *File "(.*)", line \d+, in (.*)')
_KEYWORD = re.compile(r"TypeError: .*?'(\w+)'")
_NAMED_MODULE = re.compile(r"(?:No module named|Error: module|cannot import name \S+ from) '(\w+)")


def modules_named_in(failure: str) -> set[str]:
    """Find the packages that a failure says are missing, or lack a name."""
    return set(_NAMED_MODULE.findall(failure.replace("\\'", "'")))


def lacks_a_package(failure: str) -> bool:
    return bool(re.search(r"No module named \\?'\w+\\?'", failure))


def lacks_a_name(
    exception: str, traceback: str, test_source: bytes, is_test_file: Callable[[str], bool]
) -> bool:
    """Tell whether a test failed only because a name or an argument that it uses is not there.

    The same exceptions are bugs where the code under test trips over a name of its own.
    """
    if not _MISSING_NAME.fullmatch(exception):
        return False
    *_, (file, function) = [("", ""), *_FRAME.findall(traceback)]
    is_in_code = file and not file.startswith(("/", "<")) and not is_test_file(file)
    is_new_import = function == "<module>" and not exception.startswith("NameError")
    if not is_in_code or function == "__getattr__" or is_new_import:
        return True
    # A keyword can be handed on through `**kwargs` before anything refuses it.
    keyword = _KEYWORD.match(exception)
    return bool(keyword and re.search(rf"\b{keyword[1]} *=".encode(), test_source))
