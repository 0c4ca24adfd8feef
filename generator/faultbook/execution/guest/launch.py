"""The script that the records' interpreter is started with.

launch.py describe          print what this interpreter and this kernel offer
launch.py locate NAME ...   print where each package would be imported from
launch.py run FOLDER        run the job in a workspace
launch.py serve FOLDER FD   fork a sandboxed child for each job in a workspace
launch.py tidy FOLDER       end the plain way's last run, once standard input closes
"""

import os
import sys

# A fork finds these loaded, which saves most records their imports. None of them may load a
# submodule of another package.
_SHARED_MODULES = ("__future__", "ast", "contextlib", "json", "math", "struct", "warnings")


def main(command: str, *arguments: str) -> None:
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("records need Python 3.8 or later")
    del sys.path[0]
    # Load our package from where this file is: the interpreter may have none of it, or another.
    package = type(sys)("faultbook")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(__file__)))]
    sys.modules["faultbook"] = package
    import_log = [finder for finder in sys.meta_path if type(finder).__name__ == "ImportLog"]
    for finder in import_log:
        sys.meta_path.remove(finder)

    if command in ("describe", "locate"):
        from faultbook.execution.guest import probe

        probe.report(command, *arguments)
        return
    if command == "tidy":
        from faultbook.execution.guest import janitor

        janitor.wait_and_tidy(*arguments)
        return

    if command == "serve":
        for name in _SHARED_MODULES:
            __import__(name)
    before = set(sys.modules)
    from faultbook.execution.guest import job

    if command == "serve":
        from faultbook.execution.guest import server
    _forget(sys.modules.keys() - before | {"faultbook"})
    sys.meta_path[:0] = import_log
    if command == "serve":
        fork = server.serve(arguments[0], int(arguments[1]))  # returns only in a sandboxed child
        job.run(arguments[0], fork)
    else:
        job.run(arguments[0], None)


def _forget(names: "set[str]") -> None:
    """Hide modules that only we have loaded, so that code which forgets to import one fails.

    `collections.abc` is such a module. Our own references to them stay good.
    """
    for name in names:
        module = sys.modules.pop(name)
        package, _, part = name.rpartition(".")
        if package not in names and getattr(sys.modules.get(package), part, None) is module:
            delattr(sys.modules[package], part)


if __name__ == "__main__":
    main(*sys.argv[1:])
