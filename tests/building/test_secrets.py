"""No secret of a repository, a case folder or the builder reaches a site or an export."""

import gzip
import html
import json
import re
from types import SimpleNamespace

import pytest

from faultbook.site.search import documents
from tests.commands.invoking import invoke, records
from tests.helpers import FIXED, Casebook, json_case
from tests.repositories.making import Repo

MESSAGE = """Mend the port, for hush1@corp.example

Seen at https://ci:hush2hush@ci.example/job?token=hush3 with hush4-Old-Key.

Reported-by: Reporter <hush5@corp.example>
"""
CONF = """
def load():
    env = dict(line.split("=", 1) for line in open(".env").read().split())
    print(env)
    return env | {{"PORT": {}(env["PORT"])}}
"""
TEST = """
import conf, pytest

def test_port():
    assert conf.load()["PORT"] == 80

@pytest.mark.parametrize("value", conf.load().values())
def test_each(value):
    assert conf.load() == conf.load() | {"PORT": 80}
"""
ENV = "API_KEY={}\nDB=postgres://me:hush6hush@db/shop\nHOST=hush7.internal\nPORT=80\n"
READER = (
    "def solve(age):\n    print(open('.env').read())\n    assert age != 18, open('.env').read()"
)


def text_in(folder):
    """Every file, and each page also without the markup that could split a word."""
    found = {}
    for path in (p for p in folder.rglob("*") if p.is_file() and "assets" not in p.parts):
        data = path.read_bytes()
        text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(errors="replace")
        found[path.relative_to(folder).as_posix()] = text + html.unescape(re.sub("<.*?>", "", text))
    return found


def leaks(folder):
    found = {name: set(re.findall(r"hush\d", text)) for name, text in text_in(folder).items()}
    return {name: words for name, words in found.items() if words}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    start = {"conf.py": CONF.format("str"), ".env": ENV.format("hush4-Old-Key")}
    broken = repo.commit("Start, by hush8@corp.example", start | {"a.ini": "k = hush4-Old-Key\n"})
    changes = {"conf.py": CONF.format("int"), "tests/test_conf.py": TEST, "a.ini": "k =\n"}
    changes |= {"deploy/server.key": "hush9-key-material\n", "r.txt": "-i https://hush0x@pypi/\n"}
    fixed = repo.commit(MESSAGE, changes | {".env": ENV.format("hush4-Old-Key") + "B=hush10hush\n"})

    book = Casebook(tmp_path_factory.mktemp("book"))
    shop = {"path": str(repo.root), "files": {"gen/.env": "TOKEN=hush11hush"}}
    book.configure({"repo_url": "https://ci:hush12@host/shop"}, repos={"shop": shop})
    assert invoke(book, "capture", "HEAD", "--id", "commit").code == 0
    case = {"title": MESSAGE.partition("\n")[0], "repo": "shop"}  # as it was once captured
    case |= {"tests": ["tests/test_conf.py::test_port"], "links": ["https://t/1?key=hush13"]}
    case |= {"versions": {"broken": broken, "fixed": "fixed.patch"}}
    book.write("records/patch/case.yml", json.dumps(case))
    patch = repo.git("format-patch", "--stdout", f"{broken}..{fixed}") + "\n"
    book.write("records/patch/fixed.patch", patch)
    book.write("mine.patch", patch)
    assert invoke(book, "grade", "commit", "mine.patch", "--save", "--public").code == 0
    helpers = {".env": "PIN=hush14", "live.pem": "hush15-key-material", "attempt.py": None}
    fix = f"open('.env')\n{FIXED}"
    book.add_folder(include=[".env"], files=helpers | {"broken.py": READER, "fixed.py": fix})
    assert (
        invoke(book, "grade", "AGE-2", book.write("a.py", READER), "--save", "--public").code == 1
    )
    book.build("--strict")
    return SimpleNamespace(book=book, repo=repo)


def test_the_site_holds_no_secret_and_still_shows_the_bug(shop):
    assert leaks(shop.book.site) == {}
    page = text_in(shop.book.site)["cases/commit/index.html"]
    assert "assert '80' == 80" in page and "This change holds secrets" in page
    assert "Mend the port, for REDACTED" in page and "'HOST': 'REDACTED'" in page


def test_what_is_searched_holds_no_secret(shop, monkeypatch):
    searched, make = [], documents.Document
    monkeypatch.setattr(documents, "Document", lambda **f: searched.append(f) or make(**f))
    assert invoke(shop.book, "build", "--no-cache").code == 0
    assert "ci.example" in repr(searched) and "hush" not in repr(searched)


def test_the_reports_hold_no_secret(shop):
    assert "hush" not in invoke(shop.book, "check", "--format", "json").out


@pytest.mark.parametrize("file_format", ["records", "swebench"])
def test_an_export_holds_no_secret_and_names_what_it_leaves_out(shop, tmp_path, file_format):
    done = invoke(shop.book, "export", tmp_path, "--format", file_format)
    assert (done.code, leaks(tmp_path), "Left out" in done.err) == (1, {}, True)


def test_a_download_that_lacks_a_secret_file_is_not_refuted_by_that(shop):
    [download] = records(shop.book, "check", "site/cases/age-2/record.json").values()
    assert download["status"] == "error"
    assert "without the secrets in `.env`, `live.pem`" in download["problems"][0]


def test_a_page_lists_only_the_packages_that_its_runs_imported(shop):
    download = json.loads((shop.book.site / "cases/commit/record.json").read_bytes())
    names = {name.partition("==")[0] for name in download["resolved_environment"]["packages"]}
    assert {"pytest", "pluggy"} <= names and names.isdisjoint({"mkdocs", "faultbook", "click"})


def test_an_uncommitted_change_is_captured_without_its_secret_files(book, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(files={"conf.py": CONF.format("str"), ".env": ENV.format("old")})
    repo.write({"conf.py": CONF.format("int"), ".env": ENV.format("hush4-New-Key")})
    repo.write({"tests/test_conf.py": TEST.partition("@pytest")[0]})
    repo.git("add", "--all")
    book.configure(repos={"shop": {"path": str(repo.root)}})
    assert (invoke(book, "capture").code, leaks(book.records)) == (0, {})


def test_a_secret_file_in_paths_is_masked_too(book):
    book.write("lib/.env", "TOKEN=hush1hush")
    book.write("lib/conf.py", "TEXT = open(__file__[:-7] + '.env').read()")
    book.configure(paths=["lib"])
    book.add_folder(files={"broken.py": "import conf\ndef solve(age): return conf.TEXT"})
    [seen, *_] = records(book)["AGE-2"]["runs"]["broken"]["observations"]
    assert seen["actual"] == "TOKEN=REDACTED"

    fixtures = "[('a', __import__('conf').TEXT, True)]"  # the page shows the traced input
    code = {"broken": "def solve(x): return False", "fixed": "def solve(x): return True"}
    book.add(json_case(attempt=None, fixtures=fixtures, **code))
    book.configure(paths=["lib"], playground="https://cdn.example/")
    invoke(book, "grade", "AGE-1", book.write("a.py", code["broken"]), "--save", "--public")
    assert (invoke(book, "build").code, leaks(book.site)) == (0, {})
    assert "TOKEN=REDACTED" in book.page("cases/age-1")


def test_a_url_that_is_a_records_own_data_is_published_as_written(book):
    url = "ftp://anna:s3cr3t@host/"
    book.add(record := json_case(fixtures=[(url, 18, True), ("b", 17, False)], abstract=url))
    assert invoke(book, "export", "data").code == 0
    assert json.loads((book.root / "data/cases.jsonl").read_bytes()) == record


def test_a_key_that_moved_to_an_ignored_file_is_masked_in_the_diff_and_the_title(book, tmp_path):
    repo = Repo(tmp_path / "shop")
    start = {"pay.py": "KEY = 'hush1-Key'", ".gitignore": ".env", "a.env": "PASSWORD=hush2\n"}
    repo.commit(files=start)
    fix = {
        "pay.py": "KEY = None",
        "tests/test_pay.py": "import pay\ndef test(): assert not pay.KEY",
    }
    repo.commit(files=fix | {".env": "KEY=hush1-Key", "a.env": None, "a.txt": start["a.env"]})
    book.configure(repos={"shop": {"path": str(repo.root)}})
    assert invoke(book, "capture", "HEAD", "--id", "A").code == 0
    case = book.records / "A/case.yml"
    case.write_text(case.read_text().replace("title: Change", "aliases: [B]\ntitle: hush1-Key"))
    assert (invoke(book, "build", "--strict").code, leaks(book.site)) == (0, {})


def test_no_patch_is_published_while_its_repositorys_secrets_cannot_be_read(book):
    case = {"title": "T", "repo": "shop", "tests": ["test_a.py"]}
    case["versions"] = {"broken": "a" * 40, "fixed": "fixed.patch"}
    book.write("records/A/case.yml", json.dumps(case))
    patch = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-hush1\n+hush2\n"
    book.write("records/A/fixed.patch", patch)
    book.add({"kind": "submission", "id": "s", "case": "A", "source": patch, "withdrawn": "Old"})
    book.configure(repos={"shop": {"path": "absent"}})
    assert (invoke(book, "build").code, leaks(book.site)) == (0, {})
    assert (book.site / "submissions/s/record.json").is_file()


def test_no_patch_brings_a_secret_file_or_a_private_record_with_it(tmp_path):
    repo = Repo(tmp_path / "shop")
    book = Casebook(repo.root / "book")
    book.configure(repos={"shop": {"path": "../lib"}})
    files = {"lib/pay.py": "KEY = 'hush1-Key'", ".gitignore": "secrets/\nsite/", "lib/.env": "A=1"}
    broken = repo.commit(files=files | {"secrets/key.txt": "hush1-Key"})
    book.add_folder("hush2", visibility="private")
    fix = {"lib/pay.py": "KEY = 0", "lib/test_pay.py": "import pay\ndef test(): assert not pay.KEY"}
    patch = repo.git("diff", broken, repo.commit(files=fix | {"lib/.env": "A=hush3"})) + "\n"
    case = {"title": "T", "repo": "shop", "tests": ["test_pay.py"]}
    case["versions"] = {"broken": broken, "fixed": "fixed.patch"}
    for name, text in {"case.yml": json.dumps(case), "fixed.patch": patch, "a.diff": patch}.items():
        book.write(f"records/A/{name}", text)
    assert (invoke(book, "build", "--strict").code, leaks(book.site)) == (0, {})


def test_seal_stores_no_secret_and_a_value_of_the_records_own_is_none(book):
    book.write("lib/.env", "TOKEN=hush1hush\nNAME=an adult\nLOG=stdout")
    book.write("lib/conf.py", "TEXT = open(__file__[:-7] + '.env').read()")
    book.configure(paths=["lib"])
    book.add(json_case("PLAIN"))
    book.add(json_case("NAMED", fixtures="[(__import__('conf').TEXT, 18, True)]", attempt=None))
    assert "refused   NAMED" in invoke(book, "seal").out
    assert (invoke(book, "export", "data").code, leaks(book.records)) == (0, {})
    exported = (book.root / "data/cases.jsonl").read_text().splitlines()[1]
    assert json.loads(exported) == json.loads((book.records / "PLAIN.json").read_bytes())
    assert "hush" not in invoke(book, "check", "--format", "json").out


def test_what_only_a_whole_changed_file_tells_is_masked_in_its_hunks_and_output(book, tmp_path):
    repo = Repo(tmp_path / "shop")
    key = "-----BEGIN PRIVATE KEY-----" + "\nhush1MIIEvQIBADANBgkq" * 5 + "\n-----END PRIVATE KEY"
    conf = f"URL = 'pg://me:hush2-x7@db'\nPEM = '''{key}'''\n"
    conf += "API_KEY = {}\nkey = 'sha{}_sum'\n"
    test = "import conf\ndef test(): assert not conf.API_KEY, conf.URL[8:16]"
    start = {"conf.py": conf.format("'hush3-Key'", 128), "a.ini": b"\xfc = pg://a:hush4-x7@db\n"}
    start["env.yml"] = "- asttokens=3.0.0=py311\n- ['valkey-9', 'valkey-10']\n"
    repo.commit("Mend hush5, which has a private case", start)
    repo.write({"conf.py": conf.format(None, 256), "a.ini": b"\xfc\n", "test_conf.py": test})
    repo.write({"moved/records/A/case.yml": "title: hush6", "env.yml": ""})
    repo.git("add", "--all")
    book.configure(repos={"shop": {"path": str(repo.root)}})
    assert invoke(book, "capture", "--id", "A").code == 0
    assert (invoke(book, "build", "--strict").code, leaks(book.site)) == (0, {})
    patch = (book.site / "cases/a/fixed.patch").read_text()
    assert "sha128_sum" in patch and start["env.yml"].replace("- ", "-- ") in patch
    assert "GIT binary patch" not in patch
    assert invoke(book, "export", "data", "--format", "swebench").code == 1
