"""Root and other users meet different kernel checks. As root, this tries the other side too."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from tests.execution.support import needs_listener, needs_sandbox

pytestmark = [needs_sandbox, needs_listener]

# The interpreter may lie in root's home, so the user keeps the one capability to read it.
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]

MAIN = """
import os, sys
from faultbook.execution.environments.environment import prepare
from faultbook.harnesses.program.harness import program_job
from faultbook.base.trees import Tree
from faultbook.execution.runner import Runner

open("own", "w").close()
environment = prepare(python=None, paths=[], timeout=20, memory_mib=1024, sandbox="required")
runner = Runner(environment, None)
for source in sys.argv[1:]:
    source = source.replace("OWN", repr(os.path.abspath("own")))
    run = runner.run(program_job(Tree.of_source("a.py", "import os, shutil, socket; " + source)))
    print(run.stderr.strip().rpartition("\\n")[2].partition(":")[0] or "done")
runner.close()
print(os.getuid() != 0, os.listdir())
"""
PROBES = {
    "open(OWN)": "PermissionError",
    "os.chmod(OWN, 0o777)": "PermissionError",
    "socket.socket()": "PermissionError",
    "os.kill(os.getppid(), 0)": "PermissionError",
    "shutil.copy2(__file__, 'copy')": "done",
    "os.makedirs('a/b'); os.chmod('a', 0); os.chmod('.', 0)": "done",
    "assert not os.listdir()": "done",
}


def test_the_sandbox_needs_no_privilege():
    prefix = NOBODY if os.getuid() == 0 else []
    if prefix and not (
        shutil.which("setpriv") and subprocess.run([*prefix, "true"]).returncode == 0
    ):
        pytest.skip("root cannot become another user here")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        done = subprocess.run(
            [*prefix, sys.executable, "-B", "-c", MAIN, *PROBES],
            cwd=folder,
            env={"TMPDIR": folder, "PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
    assert done.stdout.splitlines() == [*PROBES.values(), "True ['own']"], done.stderr
