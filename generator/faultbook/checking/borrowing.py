"""Fail a solution that passes only because it imports the code under test.

Nothing is judged by its `import` statements. It is run again, to see which functions of the case's
own packages it calls. One of those is the code under test if it alone mends the broken version.
"""

import ast
import dataclasses
import functools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from faultbook import values
from faultbook.checking.harnesses.base import Harness
from faultbook.evidence.model import STOPPED, Outcome
from faultbook.evidence.solutions import definitions_of, parse
from faultbook.execution.distributions import distributions_by_import
from faultbook.execution.guest import watching
from faultbook.execution.runner import Runner
from faultbook.trees import Tree

_MAX_FUNCTIONS = 50
# These two programs run in the place of a solution.
_WATCHED = """exec({watcher!r}, _watcher := {{}})
_watcher["load_watched"]({source!r}, globals(), {packages!r})
"""
_MENDED = """{broken}
_theirs = vars(__import__("importlib").import_module({module!r}))
globals().update({{ours: _theirs[name] for ours, name in {names!r}.items() if name in _theirs}})
"""


def unless_borrowed(
    runner: Runner,
    harness: Harness,
    known: Mapping[str, Outcome],
    entry: str,
    solution: Tree,
    outcome: Outcome,
) -> Outcome:
    """Give a passing outcome back, or else one that says whose answer it is."""
    modules = (path for path in solution.files if path.endswith(".py"))
    helpers = {path.partition("/")[0].removesuffix(".py") for path in modules}
    installed = runner.packages.libraries(outcome.imports - helpers)
    # Under pytest, the log has no import from the tree. A helper of the fix's is there to be used.
    unused = helpers & (outcome.imports | _words(solution)) - _words(harness.versions["fixed"])
    unused -= {(solution.module or "").removesuffix(".py")}
    if not installed and not unused:
        return outcome
    entry = entry.partition(".")[0]
    own = [p for p in installed if _is_own(runner, p, harness, solution, entry)] + sorted(unused)
    if not own or ("broken" in known and known["broken"].passed):  # then anything would mend it
        return outcome
    for function in _functions_used(runner, harness, solution, own, known["fixed"]):
        for tree in _mended_by(function, harness, entry):
            if harness.passes_like(runner, tree, known["fixed"]):
                return _borrowed(outcome, function.replace(":", "."))
    return outcome


def _words(tree: Tree) -> set[str]:
    return set(re.findall(r"\w+", tree.source))


def _is_own(runner: Runner, package: str, harness: Harness, solution: Tree, entry: str) -> bool:
    """Tell the case's own code from a library, which a solution is free to use."""
    environment, roots = runner.environment, runner.packages.locate([package])[package]
    if any(Path(os.path.realpath(roots[0])).is_relative_to(path) for path in environment.paths):
        return True
    folders = tuple(environment.interpreter.packages)
    if any(distributions_by_import(folders).get(package, {}).values()):  # from this disk
        return True
    fixed = definitions_of(parse(harness.versions["fixed"].source))
    theirs = definitions_of(parse(solution.source))
    if not fixed or not theirs:  # one of them only imports
        return True
    copied = [fixed[entry]] if entry in fixed else fixed.values()
    return any(_holds(root, definition) for root in roots for definition in copied)


@functools.lru_cache(maxsize=256)
def _sources_naming(root: str, name: str) -> list[str]:
    files = [Path(root)] if root.endswith(".py") else Path(root).rglob("*.py")
    texts = (file.read_text("utf-8", "replace") for file in files)
    return [text for text in texts if f"def {name}(" in text or f"class {name}" in text]


def _holds(root: str, definition: ast.stmt) -> bool:
    """Tell whether a package has this very function or class."""
    name = str(vars(definition)["name"])
    found = (definitions_of(parse(text)).get(name) for text in _sources_naming(root, name))
    return any(each and ast.dump(each) == ast.dump(definition) for each in found)


def _functions_used(
    runner: Runner, harness: Harness, solution: Tree, packages: list[str], fixed: Outcome
) -> list[str]:
    watcher = Path(watching.__file__).read_text("utf-8")
    source = _WATCHED.format(watcher=watcher, source=solution.source, packages=packages)
    outcome = harness.run_once(runner, harness.tree_of(source), 0, fixed)
    return list(dict.fromkeys(outcome.functions))[:_MAX_FUNCTIONS]


def _mended_by(function: str, harness: Harness, entry: str) -> Iterator[Tree]:
    """Make the broken version with this `module:name` in each place where it might belong."""
    module, _, name = function.partition(":")
    broken = harness.versions["broken"].source if "broken" in harness.versions else ""
    names = [*definitions_of(parse(harness.versions["fixed"].source)), entry]
    names += definitions_of(parse(broken))
    places = [entry] if harness.checks else list(dict.fromkeys(names))
    bindings = [{n: n for n in names}] if name in names else [{place: name} for place in places]
    for each in bindings:
        yield harness.tree_of(_MENDED.format(broken=broken, module=module, names=each))


def _borrowed(outcome: Outcome, function: str) -> Outcome:
    actual = values.tagged(STOPPED, f"takes its answer from `{function}`, the code under test")
    seen = [dataclasses.replace(s, actual=actual, passed=False) for s in outcome.observations]
    return replace(outcome, observations=seen, exit_code=1)
