"""Reading a job, and handing it to the code that runs its kind."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, NoReturn

from faultbook.execution.guest import call, layout, program, tracing


def run(workspace: str, warm: program.Warm | None) -> NoReturn:
    folder = os.path.join(workspace, layout.RUN)
    with open(os.path.join(folder, layout.JOB), "rb") as file:
        job = json.loads(file.read())
    path = job["path"]
    answer_path = os.path.join(folder, layout.ANSWER)

    def answer(line: dict[str, Any]) -> None:
        with open(answer_path, "a", encoding="ascii") as file:
            file.write(json.dumps(line) + "\n")

    def start_afresh() -> NoReturn:
        """A new interpreter in the same sandbox, for what a fork could not do exactly."""
        is_plain = job["kind"] == "program" and not job["trace"]
        arguments = [path] if is_plain else [_LAUNCH, "run", workspace]
        os.execv(sys.executable, [sys.executable, *arguments])

    sys.argv[:] = [path]
    sys.path.insert(0, os.path.dirname(path))
    if job["kind"] == "call":
        if warm:
            os.close(warm.literal_fd)
            if not sys.modules.keys().isdisjoint(job["modules"]):
                start_afresh()  # a helper hides a module that the server has loaded
        call.run(job, answer)
    with open(path, "rb") as file:
        source = file.read()
    if job["trace"]:
        source = tracing.instrument(source, job["trace"], answer)
    code = program.compile_exactly(source, path, warm) if warm else None
    if warm and code is None:
        start_afresh()
    program.run_as_main(code or compile(source, path, "exec", dont_inherit=True), path, warm)


_LAUNCH = os.path.join(os.path.dirname(__file__), "launch.py")
