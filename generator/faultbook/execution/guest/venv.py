"""Completing the virtual environment in which a tree is installed, and moving into it.

It holds the project's metadata and scripts. The dependencies stay in the shared environment, and
the code in the tree. So a child process finds them all, whatever its variables.
"""

from __future__ import annotations

import os
import site
import sys

from faultbook.execution.guest import layout

_WINDOWS = sys.platform == "win32"


def activate(root: str, folders: list[str]) -> None:
    """`folders` are those of the tree from which the project is imported."""
    prefix = os.path.join(root, layout.VENV)
    own = os.path.join(root, layout.VENV_PACKAGES)
    scripts, shared = os.path.join(prefix, "bin"), site.getsitepackages()
    os.environ["VIRTUAL_ENV"] = prefix
    os.environ["PATH"] = os.pathsep.join([scripts, os.environ["PATH"]])
    if os.path.isdir(own):
        site.addsitedir(own)
    if _WINDOWS:  # its launchers are programs, so children go by PYTHONPATH there
        return
    python = os.path.join(scripts, "python")
    packages = os.path.join(prefix, os.path.relpath(shared[0], sys.prefix))
    os.makedirs(packages, exist_ok=True)
    os.makedirs(scripts, exist_ok=True)
    lines = [os.path.normpath(os.path.join(root, folder)) for folder in folders]
    lines += [f"import site; site.addsitedir({folder!a})" for folder in (own, *shared)]
    _write(os.path.join(packages, "faultbook.pth"), os.fsencode("\n".join(lines)))
    with open(os.path.join(sys.prefix, "pyvenv.cfg"), "rb") as settings:
        _write(os.path.join(prefix, "pyvenv.cfg"), settings.read())
    _add_scripts(scripts, python)
    sys.executable, sys.prefix, sys.exec_prefix = python, prefix, prefix
    if sysconfig := sys.modules.get("sysconfig"):  # it has noted the old ones
        names = ("base", "platbase", "prefix", "exec_prefix")
        sysconfig.get_config_vars().update(dict.fromkeys(names, prefix))


def _add_scripts(scripts: str, python: str) -> None:
    """Point the project's scripts at this Python, and then the dependencies' too."""
    for name in os.listdir(scripts):
        with open(path := os.path.join(scripts, name), "rb") as file:
            content = file.read()
        if content.startswith(b"#!python"):  # as a wheel marks them
            _write(path, b"#!%b\n%b" % (os.fsencode(python), content.partition(b"\n")[2]))
    shared = os.path.dirname(sys.executable)
    for name in set(os.listdir(shared)) - set(os.listdir(scripts)):
        source, target = os.path.join(shared, name), os.path.join(scripts, name)
        if os.path.islink(source) or not os.path.isfile(source):
            os.symlink(os.path.realpath(source), target)
        elif os.access(source, os.X_OK):
            with open(source, "rb") as file:
                script = file.read() if file.peek(2).startswith(b"#!") else None
            if script is None:
                os.symlink(source, target)
            else:
                _write(target, script.replace(os.fsencode(shared), os.fsencode(scripts)))


def _write(path: str, content: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755), "wb") as file:
        file.write(content)
