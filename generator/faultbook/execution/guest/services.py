"""Starting a run's services. They are in its process group, so they end with it."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from faultbook.execution.guest import layout

_SECONDS_BETWEEN_TRIES = 0.02
_LOG_SHOWN = 2_000
# A startup message for the user `postgres`. Until it is ready, the server answers with an error.
_POSTGRES_HELLO = b"\0\0\0\x17\0\3\0\0user\0postgres\0\0"


def start(services: list[dict[str, Any]], root: str) -> None:
    """Start each in turn and wait for its port, or exit with the end of its log."""
    import subprocess
    import tempfile

    for service in services:
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                service["start"], shell=True, cwd=root, stdout=log, stderr=subprocess.STDOUT
            )
            os.write(2, f"{layout.WAITING}{service['name']}".encode())
            while not _answers(service):
                if process.poll():  # with 0, it may have left a server in the background
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip()[-_LOG_SHOWN:]
                    last = said.rpartition("\n")[2] or f"it exited with code {process.returncode}"
                    sys.exit(f"\n{said}\nServiceError: {service['name']} did not start: {last}")
                time.sleep(_SECONDS_BETWEEN_TRIES)
        os.ftruncate(2, 0)
        process.returncode = 0  # or Python would warn the tests that it is still running


def _answers(service: dict[str, Any]) -> bool:
    import socket

    try:
        with socket.create_connection(("localhost", service["port"])) as connection:
            if service["name"] != "postgres":  # a port that nothing has can connect to itself
                return bool(connection.getsockname() != connection.getpeername())
            connection.sendall(_POSTGRES_HELLO)
            return connection.recv(1) == b"R"
    except OSError:
        return False
