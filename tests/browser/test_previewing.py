"""An author keeps a case open in the preview while editing it."""

import contextlib
import json
import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser.serving import free_port
from tests.helpers import json_case, under_both_generators

expect.set_options(timeout=20_000)

PATIENCE = 90_000  # a rebuild on a loaded machine


@contextlib.contextmanager
def previewing(book, generator):
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "faultbook", "serve", "--with", generator, "-a", address]
    with subprocess.Popen(
        command,
        cwd=book.root,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(book.root.parent)),
    ) as server:
        try:
            assert any("Serving on" in line for line in server.stderr)
            yield f"http://{address}/book/"
        finally:
            server.terminate()


@under_both_generators
def test_the_preview_says_why_a_case_has_no_page_and_comes_back_by_itself(browser, book, generator):
    book.configure({"site_url": "https://team.example/book"})
    case_file = book.add_folder("AGE-2") / "case.yml"
    sound = case_file.read_text()
    book.add(json_case("HUSH-1", visibility="private", title="Secret words"))
    book.write("records/torn.json", json.dumps(json_case("TORN-1", title="<b>"))[:-20])

    with previewing(book, generator) as url, browser.new_context() as context:
        tabs = {name: context.new_page() for name in ("age-2", "hush-1", "torn-1", "new-1")}
        for name, tab in tabs.items():
            tab.goto(f"{url}cases/{name}/")
        shown = {name: tab.locator("article") for name, tab in tabs.items()}
        expect(shown["hush-1"]).to_contain_text("This case is private")
        expect(shown["hush-1"]).not_to_contain_text("Secret")
        expect(shown["torn-1"]).to_contain_text("torn.json:1: ")
        expect(shown["new-1"]).to_contain_text("404")

        case_file.write_text("title: Ages\ncontract: [unclosed\n")
        expect(shown["age-2"]).to_contain_text("cannot be read", timeout=PATIENCE)
        expect(shown["age-2"].locator("code")).to_contain_text("case.yml:")

        book.write("docs/later.md", "# Later\n")
        book.add(json_case("NEW-1", title="Just written"))
        case_file.write_text(sound)
        expect(shown["age-2"].locator("h1")).to_contain_text("Eighteen", timeout=PATIENCE)
        expect(shown["new-1"].locator("h1")).to_contain_text("Just written", timeout=PATIENCE)
        expect(tabs["age-2"].locator(".md-nav--primary")).to_contain_text("Later")
