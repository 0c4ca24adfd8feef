"""Virtual environments that install Faultbook for real, and need no network for it."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.helpers import ROOT


def run(*command, cwd, env=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def build_distribution(target, folder, source=ROOT):
    run(sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder, cwd=source)
    return next(folder.glob("*.whl" if target == "wheel" else "*.tar.gz"))


class Environment:
    """It borrows our dependencies, but not our editable install, which is a .pth file's doing."""

    def __init__(self, folder):
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.scripts, self.packages = Path(paths["scripts"]), Path(paths["purelib"])
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self.variables = os.environ | {
            "PATH": f"{self.scripts}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": "",
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the other way round
            "PIP_IGNORE_INSTALLED": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }

    def run(self, script, *arguments, cwd):
        return run(self.scripts / script, *arguments, cwd=cwd, env=self.variables)

    def install(self, *arguments, cwd):
        self.run("python", "-m", "pip", "install", *arguments, cwd=cwd)
