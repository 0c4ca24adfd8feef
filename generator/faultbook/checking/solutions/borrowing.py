"""Fail a solution that passes only because it imports the code under test.

Nothing is judged by its `import` statements. It is run again, to see which functions of the case's
own packages it calls. One of those is the code under test if it alone mends the broken version,
or if the fix does nothing but call it.
"""

import ast
import dataclasses
import functools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from faultbook.base import values
from faultbook.base.syntax import DEFINITIONS, definitions_of, parse
from faultbook.base.trees import Tree
from faultbook.checking.runnable import RunnableCase
from faultbook.checking.subjects import OwnSources
from faultbook.evidence.model import Outcome
from faultbook.evidence.observations import STOPPED
from faultbook.execution.environments.packages import distributions_by_import
from faultbook.execution.guest import watching
from faultbook.execution.runner import Runner
from faultbook.harnesses.calls.harness import CallHarness

_MAX_FUNCTIONS = 50
_NO_LOGIC = (
    *(ast.Module, ast.Import, ast.ImportFrom, ast.alias, ast.FunctionDef, ast.arguments, ast.arg),
    *(ast.Return, ast.Assign, ast.Expr, ast.Call, ast.keyword, ast.Starred, ast.Attribute),
    *(ast.Name, ast.Constant, ast.expr_context),
)
_WATCHER = Path(watching.__file__).read_text("utf-8")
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
    runnable: RunnableCase,
    known: Mapping[str, Outcome],
    entry: str,
    solution: Tree,
    outcome: Outcome,
) -> Outcome:
    """Give a passing outcome back, or else one that says whose answer it is."""
    subject = runnable.subject
    assert isinstance(subject, OwnSources)
    fixed = subject.versions["fixed"]
    modules = (path for path in solution.files if path.endswith(".py") and path != solution.module)
    helpers = {path.partition("/")[0].removesuffix(".py") for path in modules}
    installed = runner.packages.libraries(outcome.imports - helpers)
    # Under pytest, the log has no import from the tree.
    own = sorted(helpers and helpers & (outcome.imports | _words(solution)))
    entry = entry.partition(".")[0]
    own += [name for name in installed if _is_own(runner, name, fixed, solution, entry)]
    if not own or ("broken" in known and known["broken"].passed):  # then anything would mend it
        return outcome

    def functions_used(tree: Tree) -> list[str]:
        source = _WATCHED.format(watcher=_WATCHER, source=tree.source, packages=own)
        seen = runnable.run_once(runner, subject.tree_of(source), 0, known["fixed"])
        return list(dict.fromkeys(seen.functions))

    used = functions_used(solution)
    if used and _only_delegates(fixed.source):
        by_broken = functions_used(subject.versions["broken"]) if "broken" in known else []
        for function in sorted({*used}.intersection(functions_used(fixed)).difference(by_broken)):
            if re.split("[:.]", function)[-1] in _words(fixed):
                return _borrowed(outcome, function)
    for function in used[:_MAX_FUNCTIONS]:
        trees = _mended_by(function, subject, entry, by_calls=bool(runnable.harness(CallHarness)))
        if any(runnable.passes_like(runner, tree, known["fixed"]) for tree in trees):
            return _borrowed(outcome, function)
    return outcome


def _only_delegates(source: str) -> bool:
    """Tell whether a module has no logic of its own: only imports, and calls that it returns."""
    module = parse(source)
    return module is not None and all(isinstance(n, _NO_LOGIC) for n in ast.walk(module))


def _only_imports(source: str) -> bool:
    module, code = parse(source), (*DEFINITIONS, ast.Lambda)
    return module is not None and not any(isinstance(node, code) for node in ast.walk(module))


def _words(tree: Tree) -> set[str]:
    return set(re.findall(r"\w+", tree.source))


def _is_own(runner: Runner, package: str, fixed: Tree, solution: Tree, entry: str) -> bool:
    """Tell the case's own code from a library, which a solution is free to use.

    It is the case's own if it is under `paths`, was installed from this disk, holds the fix's very
    function, or is all that the fix or the solution consists of.
    """
    environment, roots = runner.environment, runner.packages.locate([package])[package]
    if any(Path(os.path.realpath(roots[0])).is_relative_to(path) for path in environment.paths):
        return True
    folders = tuple(environment.interpreter.packages)
    if any(distributions_by_import(folders).get(package, {}).values()):  # from this disk
        return True
    if _only_imports(fixed.source) or _only_imports(solution.source):
        return True
    defined = definitions_of(parse(fixed.source))
    copied = [defined[entry]] if entry in defined else defined.values()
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


def _mended_by(function: str, subject: OwnSources, entry: str, *, by_calls: bool) -> Iterator[Tree]:
    """Make the broken version with this `module:name` in each place where it might belong."""
    module, _, name = function.partition(":")
    name = name.partition(".")[0]  # a method comes with its class
    broken = subject.versions["broken"].source if "broken" in subject.versions else ""
    names = [*definitions_of(parse(subject.versions["fixed"].source)), entry]
    names += definitions_of(parse(broken))
    places = [entry] if by_calls else list(dict.fromkeys(names))
    bindings = [{n: n for n in names}] if name in names else [{place: name} for place in places]
    for each in bindings:
        yield subject.tree_of(_MENDED.format(broken=broken, module=module, names=each))


def _borrowed(outcome: Outcome, function: str) -> Outcome:
    name = function.replace(":", ".")
    actual = values.tagged(STOPPED, f"takes its answer from `{name}`, the code under test")
    seen = [dataclasses.replace(s, actual=actual, passed=False) for s in outcome.observations]
    return replace(outcome, observations=seen, exit_code=1)
