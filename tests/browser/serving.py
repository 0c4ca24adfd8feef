"""A static host on loopback, and a real Chromium."""

import contextlib
import fnmatch
import mimetypes
import os
import shutil
import socket
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import sync_playwright

from tests.helpers import ROOT

# The first draws no window around a page, and opens one in half the time.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
_MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def find_chromium():
    names = (os.environ.get("CHROMIUM", ""), *_BROWSERS, _MAC_CHROME)
    return next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


class _Host(ThreadingHTTPServer):
    """It sends the headers of netlify.toml, and 404.html for what it lacks."""

    request_queue_size = 64

    def __init__(self, site, prefix):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site, self.prefix, self.bytes_sent = Path(site), prefix, 0
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        self.rules = tomllib.loads((ROOT / "netlify.toml").read_text())["headers"]

    def handle_error(self, request, client_address):
        """A browser hangs up whenever it leaves a page."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host, path = self.server, unquote(urlsplit(self.path).path)
        name = path.removeprefix(host.prefix) + ("index.html" if path.endswith("/") else "")
        file = host.site / name
        # As on GitHub Pages, letter case counts, whatever this machine's file system thinks.
        is_found = path.startswith(host.prefix) and name == name.lower() and file.is_file()
        if not is_found:
            file = host.site / "404.html"
        body = file.read_bytes()
        host.bytes_sent += len(body)
        self.send_response(200 if is_found else 404)
        self.send_header(
            "Content-Type", mimetypes.guess_type(file)[0] or "application/octet-stream"
        )
        self.send_header("Content-Length", str(len(body)))
        for rule in host.rules:
            if fnmatch.fnmatch(f"/{name}", rule["for"]):
                for header, value in rule["values"].items():
                    self.send_header(header, " ".join(value.split()))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(site, prefix="/"):
    with _Host(site, prefix) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()
