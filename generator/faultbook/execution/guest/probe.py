"""Tells the runner about the records' interpreter."""

from __future__ import annotations

import contextlib
import json
import os
import sys

from faultbook.execution.guest.older import standard_modules, without_suffix


def report(command: str, *arguments: str) -> None:
    if command == "describe":
        print("\n" + json.dumps(describe()))
    else:
        del sys.modules["faultbook"]
        print("\n" + json.dumps({name: locate(name) for name in arguments}))


def describe() -> dict[str, object]:
    loaded = {name.partition(".")[0] for name in sys.modules} - {"__main__", "faultbook"}
    preloaded = sorted(loaded - standard_modules())

    import platform
    import site
    import sysconfig

    folders = sysconfig.get_paths()
    packages = [folders["purelib"], folders["platlib"], *site.getsitepackages()]
    zones = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    confinement: dict[str, object]
    confinement = {"has_ctypes": True, "landlock": 0, "seccomp": "none", "namespaces": False}
    if sys.platform == "linux":
        from faultbook.execution.guest import sandbox

        confinement = sandbox.probe()
    return {
        "executable": sys.executable,
        "version": platform.python_version(),
        "platform": f"{sys.implementation.name}{getattr(sys, 'abiflags', '')} "
        f"{sys.platform} {platform.machine()}",
        "library": os.path.dirname(os.__file__),
        "packages": sorted(set(packages)),
        "prefixes": sorted({sys.prefix, sys.base_prefix, sys.base_exec_prefix}),
        "search_path": sys.path,
        "start_up": _start_up_code(sorted(set(packages))),
        "preloaded": [root for name in preloaded for root in locate(name)],
        "time_zones": sorted(filter(os.path.isdir, {*zones, "/usr/share/zoneinfo"})),
        **confinement,
    }


def _start_up_code(folders: list[str]) -> list[str]:
    lines = []
    for folder in filter(os.path.isdir, folders):
        for name in sorted(os.listdir(folder)):
            if name.endswith((".pth", ".start")):
                with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                    code = (x for x in file if x.startswith(b"import") or name.endswith(".start"))
                    lines += [line.decode(errors="replace") for line in code]
    return lines


def locate(name: str) -> list[str]:
    """Find the files or folders of a top-level package, without running its code."""
    import importlib.util

    if name.endswith("-metadata"):  # as the import log notes a distribution
        return _metadata(without_suffix(name, "-metadata"))
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    roots = list(spec.submodule_search_locations or filter(None, [spec.origin]))
    return roots + [folder for root in roots for folder in _bundled_libraries(name, root)]


def _bundled_libraries(package: str, root: str) -> list[str]:
    """Find the `.libs` folders beside a package. They take its distribution's name."""
    import glob

    beside = glob.escape(os.path.dirname(root))
    return [
        folder
        for folder in sorted(glob.glob(os.path.join(beside, "*.libs")))
        if (name := without_suffix(os.path.basename(folder), ".libs")) == package
        or any(
            _lists(record, package, f"{name}.libs")
            for record in glob.glob(os.path.join(beside, "*.dist-info", "RECORD"))
        )
    ]


def _lists(record: str, package: str, folder: str) -> bool:
    with contextlib.suppress(OSError), open(record, encoding="utf-8", errors="replace") as file:
        tops = {line.replace(",", "/").partition("/")[0] for line in file}
        return folder in tops and any(t != folder and t.partition(".")[0] == package for t in tops)
    return False


def _metadata(distribution: str) -> list[str]:
    import importlib.metadata

    found = importlib.metadata.distributions(name=distribution)
    folders = [getattr(each, "_path", "") for each in found]  # it has no public name
    return [os.path.join(folder, file) for folder in folders for file in ("METADATA", "PKG-INFO")]
