"""A build empties its folder, so it refuses one that holds anything of the user's."""

import pytest

from tests.commands.invoking import invoke
from tests.helpers import GENERATORS, run_module
from tests.repositories.making import Repo


@pytest.fixture
def crowded(book):
    book.add_folder("group/AGE-2")
    Repo(book.root.parent / "shop").commit(files={"src/a.py": "1"})
    Repo(book.root.parent / "other").commit(files={"404.html": "", "sitemap.xml": ""})
    Repo(book.root.parent / "web/cases/clone")
    Repo(book.root.parent / "work/clone").write({"wip.py": "1"})
    book.write("notes/index.html", "mine")
    book.write("hidden/.env", "A=1")
    return book


def configure(book, **config):
    book.configure(config, repos={"shop": {"path": "../shop"}})


def files_around(book):
    return {path for path in book.root.parent.rglob("*") if path.is_file()}


SOURCES = [
    "records",
    "records/group",
    "records/new",
    "../shop",
    "../shop/src",
    "../other",
    "../work",
    "../web",
]


@pytest.mark.parametrize("folder", [*SOURCES, ".", "..", "notes", "hidden", "docs/out"])
def test_a_named_folder_is_refused(crowded, folder):
    configure(crowded)
    before = files_around(crowded)
    done = invoke(crowded, "build", "-d", folder)
    assert (done.code, files_around(crowded)) == (2, before)
    assert done.err.endswith("; name another\n")


@pytest.mark.parametrize("folder", SOURCES)
def test_the_sites_own_folder_is_refused(crowded, folder):
    configure(crowded, site_dir=folder)
    before = files_around(crowded)
    assert (invoke(crowded, "build").code, files_around(crowded)) == (1, before)


def test_plain_mkdocs_and_zensical_refuse_too(crowded):
    configure(crowded, site_dir="../other")
    mkdocs = run_module("mkdocs", "build", cwd=crowded.root)
    for done in (mkdocs, crowded.run("build", "--with", "zensical")):
        assert (done.returncode, "git repository" in done.stderr) == (1, True)


@pytest.mark.parametrize("generator", GENERATORS)
def test_an_earlier_build_is_replaced_until_a_file_is_added(book, generator):
    book.add_folder()
    picture = book.write("docs/old.png", "")
    command = ("build", "--with", generator, "-d", "out")
    book.build(*command[1:])
    (book.root / "out/.faultbook-files.json").unlink()  # as if it had been killed
    book.build(*command[1:])
    picture.unlink()
    book.build(*command[1:])
    for name in ("out/cases/age-2/notes.txt", "out/about/index.html"):
        mine = book.write(name, "mine")
        assert name.removeprefix("out/") in invoke(book, *command).err
        mine.unlink()


def test_a_committed_site_can_be_built_again(book):
    repo = Repo(book.root)
    book.add_folder()
    for _ in range(2):
        assert invoke(book, "build").code == 0
        repo.commit()
