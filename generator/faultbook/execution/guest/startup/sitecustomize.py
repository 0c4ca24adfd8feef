"""Notes which packages a run looks for, so that the cache knows what its result depends on.

Python imports this at start-up because its folder is on PYTHONPATH, in child processes too.
"""

import os
import sys


class ImportLog:
    def __init__(self, path: str) -> None:
        self.path = path
        self.seen: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if (package := name.partition(".")[0]) not in sys.stdlib_module_names:
            self.note(package)

    def find_distributions(self, context: object = None) -> tuple[()]:
        """`importlib.metadata` asks this, for a package's version."""
        if name := getattr(context, "name", None):
            self.note(f"{name}-metadata".replace(".", "-"))
        return ()

    def note(self, package: str) -> None:
        if package in self.seen:
            return
        self.seen.add(package)
        try:
            with open(self.path, "ab") as log:
                log.write(package.encode("utf-8", "replace") + b"\n")
        except OSError:
            pass


def start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this_module = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # the interpreter's own, which this one hides
    except ImportError:
        sys.modules[__name__] = this_module
    if log_path := os.environ.get("FAULTBOOK_IMPORT_LOG"):
        sys.meta_path.insert(0, ImportLog(log_path))


start()
