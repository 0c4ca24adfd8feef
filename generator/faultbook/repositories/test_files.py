"""Telling a tree's tests from its code: by name, by pytest's settings, and by who imports what."""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch

from faultbook.repositories.entries import GitTree
from faultbook.repositories.model import DEFAULT_TEST_PATHS, Repository
from faultbook.repositories.modules import defines_tests, importers_of, imports_in
from faultbook.repositories.pytest_config import is_config, settings_in, words_of

# Django's own runner finds `tests.py`, and its script may hold the tests' settings.
_DJANGO_FILES = ("tests.py", "runtests.py", "run_tests.py")
_NEVER_CODE = ("conftest.py", "__init__.py", "runtests.py", "run_tests.py")
_HELPER = re.compile(r"help|util|support|base|common|fixture|data|setting|conf|mixin|factor|mock")
_DEFINITION = re.compile(rb"(?m)^(async +def|def|class) ")
_FRAMEWORKS = {"pytest", "unittest", "django.test", "hypothesis"}
_AROUND_THE_PRODUCT = re.compile(
    r"(.*/)?(setup|run_?tests?|noxfile|tasks|manage)\.py|(.*/)?(docs?|examples?|benchmarks?|scripts|tools)/.*"
)


def with_test_paths_of(tree: GitTree, repository: Repository) -> Repository:
    """Let a tree say which of its files are tests, unless mkdocs.yml has."""
    if repository.test_paths:
        return repository
    patterns: tuple[str, ...] = DEFAULT_TEST_PATHS
    configs = [path for path in tree.files if is_config(tree, path)]
    if repository.install:
        own = (pattern for path in configs for pattern in _configured(tree, path))
        patterns = (*patterns, *_DJANGO_FILES, *own)
    by_name = replace(repository, test_paths=(*patterns, *_public_helpers(tree)))
    folders = tuple(f"{folder}/" for path in configs for folder in _testpaths(tree, path))
    return replace(by_name, code_files=frozenset(_code_named_as_tests(tree, by_name, folders)))


def product_modules(tree: GitTree, repository: Repository) -> list[str]:
    """List the modules that are neither tests nor the project's chores."""
    return [
        path
        for path in tree.files
        if path.endswith(".py")
        and not (repository.is_test_file(path) or _AROUND_THE_PRODUCT.fullmatch(path))
    ]


def _code_named_as_tests(
    tree: GitTree, repository: Repository, testpaths: tuple[str, ...]
) -> Iterator[str]:
    """Find such modules as `shop/ab_test.py`."""
    tests = repository.test_modules(tree.files)
    product = functools.cache(lambda: set(product_modules(tree, repository)))

    def is_code(path: str) -> bool:
        folder, name = posixpath.split(path)
        entry = tree.entries[path]
        if repository.is_test_file(posixpath.join(folder, "-")):  # as all in its folder are
            return "/testing/" in path and not defines_tests(entry) and is_used(path)
        if not defines_tests(entry):
            beside = (tree.entries[p] for p in tests if posixpath.dirname(p) == folder)
            is_helper = _HELPER.search(name) or not _DEFINITION.search(entry.read())
            return is_used(path) or not (is_helper and any(map(defines_tests, beside)))
        is_passed_over = testpaths and "./" not in testpaths and not path.startswith(testpaths)
        if is_passed_over or _FRAMEWORKS.isdisjoint(imports_in(entry)):
            elsewhere = (other for other in tests if posixpath.dirname(other) != folder)
            return is_used(path) or bool(importers_of(path, tree, elsewhere))
        return False

    def is_used(path: str) -> bool:
        return bool(importers_of(path, tree, product()))

    return (p for p in tests if posixpath.basename(p) not in _NEVER_CODE and is_code(p))


def _configured(tree: GitTree, config: str) -> Iterator[str]:
    for pattern in words_of(settings_in(tree, config).get("python_files")):
        if not fnmatch("any/module.py", pattern) and pattern != "__init__.py":  # as for doctests
            yield posixpath.join("/", posixpath.dirname(config), "**", pattern)
    for folder in _testpaths(tree, config):
        modules = [p for p in tree.files if p.startswith(f"{folder}/") and p.endswith(".py")]
        # A package's own modules lie at its top, however many tests there are below.
        at_the_top = [
            p for p in modules if re.fullmatch(r"(?!__init__|conftest)[^/]+", p[len(folder) + 1 :])
        ]
        modules = at_the_top if at_the_top and f"{folder}/__init__.py" in tree.files else modules
        tests = [path for path in modules if defines_tests(tree.entries[path])]
        if 2 * len(tests) > len(modules):  # and not a package that has some tests in it
            yield f"/{folder}/"


def _testpaths(tree: GitTree, config: str) -> Iterator[str]:
    for written in words_of(settings_in(tree, config).get("testpaths")):
        yield posixpath.normpath(posixpath.join(posixpath.dirname(config), written))


def _public_helpers(tree: GitTree) -> Iterator[str]:
    """Except each subpackage such as `numpy.testing` that holds no tests."""
    for file in tree.files:
        if (
            re.search(r"/test(ing)?/__init__\.py$", file)
            and f"{file.rsplit('/', 2)[0]}/__init__.py" in tree.files
            and not re.search(r"(^|/)tests?/.*/test(ing)?/", file)
        ):
            folder = file.removesuffix("__init__.py")
            inside = (path for path in tree.files if path.startswith(folder))
            if not any(re.search(r"/test_[^/]*\.py$|_test\.py$", path) for path in inside):
                yield f"!/{folder}"
