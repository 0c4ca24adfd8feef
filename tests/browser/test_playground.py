"""A reader tries a fix. The site is our own, under the policy of netlify.toml.

Python takes seconds to start, so most tests share one page. Trying every case of our own takes
minutes, and is done only with EVERY_CASE=1.
"""

import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from playwright.sync_api import expect

from faultbook.harnesses.program.solutions import without_harness
from tests.browser.conftest import lacking
from tests.browser.serving import serving
from tests.helpers import ATTEMPT, BROKEN, FIXED, ROOT, Casebook, json_case, slow

expect.set_options(timeout=20_000)

PYODIDE = Path(os.environ.get("PYODIDE") or ROOT / "node_modules/pyodide")
OUR_CASES = sorted(path.stem for path in (ROOT / "records").glob("*/[A-Z]*-[0-9]*"))
TRIED = OUR_CASES if os.environ.get("EVERY_CASE") else []
SLOW = 240_000  # milliseconds, on a loaded machine
LIMIT = 30  # seconds for a check; the test of a loop puts the clock forward
THREADED = "import threading\nthreading.Thread(target=print).start()\n"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    if not (PYODIDE / "pyodide.mjs").is_file():
        lacking("needs Pyodide: `npm install --no-save pyodide@314`, or set PYODIDE to its folder")
    book = Casebook(tmp_path_factory.mktemp("playground"))
    palettes = [
        {"media": "(prefers-color-scheme: light)", "scheme": "default"},
        {"media": "(prefers-color-scheme: dark)", "scheme": "slate"},
    ]
    theme = {"name": "material", "font": False, "palette": palettes}
    book.configure({"theme": theme}, playground=str(PYODIDE), timeout=LIMIT)
    shutil.copy(ROOT / "docs/index.md", book.root / "docs")
    for name in {*TRIED, "MONEY-1"}:
        [path] = (path for path in (ROOT / "records").glob(f"*/{name}*") if path.stem == name)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, book.records / path.name)
    book.add_folder("AGE-1", files={"queue.py": "LIMIT = 18\n"})
    book.add(json_case("PROGRAM-1"))
    book.add_folder("THREAD-1", files={"fixed.py": THREADED + FIXED})
    book.build()
    return book


@pytest.fixture(scope="module")
def server(book):
    with serving(book.site, "/some/book/") as running:
        yield running


@pytest.fixture(scope="module")
def page(browser, server):
    """AGE-1 on a phone, with its playground open."""
    with browser.new_context(viewport={"width": 360, "height": 800}) as context:
        page = context.new_page()
        page.clock.install()
        page.goto(f"{server.url}cases/age-1/")
        page.get_by_role("button", name="Try a fix").click()
        yield page


@pytest.fixture
def new_page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def status(page):
    return page.locator("#try").get_by_role("status")


def run(page, code):
    start(page, code)
    return result(page)


def start(page, code):
    page.get_by_label("Your code").fill(code)
    page.get_by_role("button", name="Run checks").click()


def result(page):
    expect(page.locator("[data-run]")).to_have_attribute("aria-disabled", "false", timeout=SLOW)
    return status(page).inner_text()


def marks(page):
    return [text.split()[-1] for text in page.locator("#try td[data-role]").all_text_contents()]


def test_the_result_says_what_a_fix_mends_and_what_it_behaves_like(page):
    expect(page.get_by_label("Your code")).to_have_value(BROKEN)
    assert run(page, ATTEMPT.replace(">= 17", "> 16")) == (
        "2 of 3 pass. That mends check 2, and breaks check 1, "
        "but it behaves exactly like the failed attempt."
    )
    assert page.locator("#try dd mark").all_text_contents() == ["False", "True"]
    assert page.locator("#check-1 td[data-role]").count() == 3  # the build's table is as it was


def test_each_check_starts_afresh_with_its_helpers(page):
    code = """import asyncio, builtins, os, queue
async def solve(age):
    await asyncio.sleep(0)
    assert not os.path.exists("seen") and not hasattr(builtins, "seen")
    builtins.seen = open("seen", "w")
    return age >= queue.LIMIT
"""
    assert run(page, code) == "3 of 3 pass. That mends every check."


def test_a_loop_costs_one_check_and_prints_and_tracebacks_are_shown(page, axe):
    code = """def solve(age):
    print("<b>asked</b>", age, end=" ")
    while age == 17:
        __import__("js").console.log("looping")
        while True: print("again")
    return 10**30 + 1 if age == 40 else age / 0
"""
    with page.expect_console_message(lambda message: message.text == "looping", timeout=SLOW):
        start(page, code)
    page.clock.fast_forward(1000 * LIMIT)
    assert result(page).startswith("0 of 3 pass")
    assert marks(page) == ["stopped", "raised", "fail"]
    shown = page.locator(".fb-results").inner_text()
    assert f"exceeded the time limit of {LIMIT} s" in shown
    for words in ("<b>asked</b> 17", "<b>asked</b> 40", str(10**30 + 1)):
        assert words in shown
    assert re.search(r'Traceback.*File "solution.py", line 6, in solve', shown, re.DOTALL)
    page.evaluate(axe)
    for scheme in ("slate", "default"):
        page.evaluate("(scheme) => document.body.dataset.mdColorScheme = scheme", scheme)
        page.evaluate("document.getAnimations().forEach((each) => each.finish())")
        found = page.evaluate("axe.run('#try', {iframes: false})")["violations"]
        assert [(each["id"], each["nodes"][0]["failureSummary"]) for each in found] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_run_can_be_stopped_and_the_next_one_works(page):
    code = 'def solve(age):\n    __import__("js").console.log("looping")\n    while True: pass\n'
    with page.expect_console_message(lambda message: message.text == "looping", timeout=SLOW):
        start(page, code)
    page.get_by_role("button", name="Stop").press("Enter")
    assert (result(page), marks(page)) == ("Stopped, so there is no result.", [])
    expect(page.get_by_role("button", name="Run checks")).to_be_focused()
    assert run(page, "def solve(:").startswith("0 of 3 pass")


def test_code_that_cannot_be_loaded_scores_nothing_and_an_edit_marks_a_result_as_old(page):
    assert run(page, "def solve(:").startswith("0 of 3 pass. Your code could not be loaded: Syntax")
    page.get_by_label("Your code").fill(FIXED)
    expect(page.locator(".fb-playground.fb-stale")).to_be_visible()


def test_a_readers_result_is_not_printed(page):
    page.emulate_media(media="print")
    expect(page.get_by_label("Your code")).to_be_hidden()
    page.emulate_media(media="screen")


_ESCAPES = """import js
from pyodide.ffi import run_sync

def send():
    request = js.XMLHttpRequest.new()
    request.open("GET", URL, False)
    request.send()

def wait_for(target):
    def listen(resolve, _):
        target.onopen = target.onmessage = target.onerror = resolve
    event = run_sync(js.Promise.new(listen))
    assert event.type == "open" or (event.type == "message" and event.data)

def worker():
    script = f"fetch('{URL}', {{mode: 'no-cors'}}).catch(() => 0).then((r) => postMessage(!!r))"
    wait_for(js.Worker.new("data:text/javascript," + script))

def solve(age):
    ways = {
        "fetch": lambda: run_sync(js.fetch(URL, mode="no-cors")),
        "request": send,
        "socket": lambda: wait_for(js.WebSocket.new(URL.replace("http", "ws"))),
        "worker": worker,
        "font": lambda: run_sync(js.FontFace.new("f", f"url({URL})").load()),
        "import": lambda: run_sync(js.Function.new(f"return import('{URL}')")()),
        "database": lambda: js.indexedDB.open("x"),
        "caches": lambda: run_sync(js.caches.keys()),
        "files": lambda: run_sync(js.navigator.storage.getDirectory()),
        "storage": lambda: js.localStorage,
        "page": lambda: js.document,
    }
    for name, way in ways.items() if age == 17 else ():
        try:
            way()
            print(name, "worked")
        except Exception:
            print(name, "refused")
    return age >= 18
"""


def try_to_escape(page):
    """Any connection would wait in the queue of this listener, which is the test's own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        said = run(page, f"URL = {url!r}\n{_ESCAPES}")
        printed = page.locator("#try .fb-output").first.inner_text()
        assert said.startswith("3 of 3 pass"), page.locator(".fb-results").inner_text()
        assert re.findall(r"\w+ (\w+)", printed) == ["refused"] * 11, printed
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_code_gets_no_network_storage_or_page_under_netlifys_policy(page):
    try_to_escape(page)


@slow("playground")
def test_the_same_holds_with_no_policy_and_a_failed_download_can_be_tried_again(new_page, book):
    with serving(book.site) as bare:
        bare.rules = []
        asked = []
        new_page.on("request", lambda request: asked.append(request.url))
        new_page.goto(f"{bare.url}cases/program-1/", wait_until="networkidle")
        assert not [url for url in asked if re.search("playground|pyodide|trial", url)]
        new_page.route("**/*.wasm", lambda route: route.fulfill(status=503))
        new_page.get_by_role("button", name="Try a fix").click()
        expect(status(new_page)).to_contain_text("The download of Python failed", timeout=SLOW)
        expect(new_page.get_by_text("npm install")).to_be_hidden()  # that is for a preview
        new_page.unroute("**/*.wasm")
        try_to_escape(new_page)


@slow("playground")
def test_a_case_whose_fix_fails_in_the_browser_cannot_be_tried(new_page, server):
    new_page.goto(f"{server.url}cases/thread-1/")
    new_page.get_by_role("button", name="Try a fix").click()
    expect(status(new_page)).to_contain_text("This case cannot be tried here: its", timeout=SLOW)
    expect(status(new_page)).to_contain_text("thread")


def test_the_editor_indents_lets_go_of_the_keyboard_and_keeps_a_draft(new_page, server):
    new_page.route("**/pyodide-*/*", lambda route: route.abort())  # the editor needs no Python
    new_page.goto(f"{server.url}cases/age-1/")
    button = new_page.get_by_role("button", name="Try a fix")
    button.evaluate("(button) => button.dataset.preview = ''")  # as `faultbook serve` writes it
    button.click()
    expect(new_page.get_by_text("npm install pyodide")).to_be_visible(timeout=SLOW)
    editor = new_page.get_by_label("Your code")
    editor.fill("if x:")
    for key in ("Enter", "a", "Enter", "Backspace", "b", "Enter", "Tab", "Tab", "c", "Shift+Tab"):
        new_page.keyboard.press(key)
    draft = "if x:\n    a\nb\n    c"
    expect(editor).to_have_value(draft)
    for key in ("Escape", "Tab", "Shift+Tab", "Tab"):
        new_page.keyboard.press(key)
    expect(new_page.get_by_role("button", name="Run checks")).to_be_focused()
    new_page.reload()
    new_page.get_by_role("button", name="Try a fix").click()
    expect(editor).to_have_value(draft)
    note = new_page.get_by_text("This is your draft")
    expect(note).not_to_contain_text("changed")
    trial = new_page.request.get(f"{new_page.url}trial.json").json() | {"version": "another"}
    new_page.route("**/trial.json", lambda route: route.fulfill(json=trial))
    new_page.reload()
    new_page.get_by_role("button", name="Try a fix").click()
    expect(note).to_contain_text("The case has changed since you wrote it.")
    new_page.get_by_role("button", name="Reset").click()
    expect(editor).to_have_value(BROKEN)
    expect(note).to_be_hidden()
    assert not [key for key in new_page.evaluate("Object.keys(localStorage)") if "draft" in key]


@pytest.mark.parametrize("name", TRIED)
def test_a_case_of_ours_gets_the_builds_marks(new_page, server, book, name):
    record = json.loads((book.site / "cases" / name.lower() / "record.json").read_bytes())
    new_page.goto(f"{server.url}cases/{name.lower()}/")
    new_page.get_by_role("button", name="Try a fix").click()
    for role, version in record["implementations"].items():
        source = version["source"]
        if not isinstance(record.get("checks"), list):
            source = without_harness(source, record.get("entry", "solve"))
        said = run(new_page, source)
        cells = new_page.locator(f"tbody[id^=check-] td[data-role={role}]").all_text_contents()
        assert marks(new_page) == [cell.split()[-1] for cell in cells], (role, said)
        assert ("behaves exactly like" in said) == (role != "fixed"), (role, said)


def test_our_home_page_shows_a_case_as_it_was_observed_and_leads_to_its_button(new_page, server):
    new_page.set_viewport_size({"width": 360, "height": 740})
    new_page.goto(server.url)
    texts = ".fb-excerpt :is(.fb-id, .fb-status, strong, li p, dd, .fb-excerpt-title a)"
    shown = new_page.locator(texts).all_text_contents()
    states = "(marks) => marks.map((mark) => mark.className)"
    pattern = new_page.locator(".fb-pattern i").evaluate_all(states)
    link = new_page.get_by_role("link", name="Try your own fix")
    expect(link).to_be_in_viewport()
    link.click()
    expect(new_page.get_by_role("button", name="Try a fix")).to_be_in_viewport()
    assert new_page.locator(".fb-pattern i").evaluate_all(states) == pattern
    observed = new_page.locator(".fb-page").text_content()
    assert [text for text in shown if text not in observed] == []


@slow("playground")
def test_a_fix_is_tried_under_zensical_too(book, new_page, tmp_path):
    book.build("--with", "zensical", "--site-dir", tmp_path)
    with serving(tmp_path, "/some/book/") as host:
        new_page.goto(f"{host.url}cases/age-1/")
        new_page.get_by_role("button", name="Try a fix").click()
        new_page.get_by_label("Your code").fill("")
        new_page.get_by_label("Your code").press_sequentially("# fs/np")  # the theme's shortcuts
        expect(new_page.get_by_label("Your code")).to_have_value("# fs/np")
        assert run(new_page, FIXED).startswith("3 of 3 pass")
