"""An index that is changed in place equals one that is made afresh."""

import random
from array import array

import pytest

from faultbook.records.catalog import Heading
from faultbook.site.pages.lists import Published
from faultbook.site.search.documents import Document, ManualPage, manual_documents
from faultbook.site.search.index import Contents, IndexState, write_index
from faultbook.site.search.packing import pack_shard, unpack_shard
from faultbook.site.search.terms import index_document
from tests.benchmarks.corpus import Vocabulary

VOCABULARY = Vocabulary(400)


class Archive:
    def __init__(self, folder, count):
        self.folder, self.chance = folder, random.Random(3)
        self.documents, self.cases, self.state = {}, {}, IndexState()
        for number in range(count):
            self.write_case(number)

    def write_case(self, number):
        key, text = str(len(self.documents)), VOCABULARY.text(self.chance, 30)
        family, category = (self.chance.choice([None, "a", "b"]) for _ in range(2))
        heading = Heading(key, f"A-{number}", "case", True, text[:20], category, family)
        document = Document(url=key, title=heading.title, id=heading.id, texts=[f"{text} w{key}"])
        self.documents[key] = index_document(document, "en", heading)
        self.cases[number] = Published(heading, "verified", None)

    def index(self, name="site", state=None):
        cases = [self.cases[number] for number in sorted(self.cases)]
        contents = Contents(cases, [], [case.heading.digest for case in cases], [])
        self.was_read = set()

        def read(key):
            self.was_read.add(key)
            return self.documents[key]

        folder, old = self.folder / name, state or self.state
        new = write_index(folder, contents, read, old, language="en", version="1")
        self.state = self.state if state else new
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_edits_additions_and_removals_give_the_index_of_a_clean_build(tmp_path):
    archive = Archive(tmp_path, 66)
    archive.index()
    changed_in_place = 0
    for step in range(24):
        # Near the end, where few numbers move. The count crosses 64, where the shards halve.
        number = archive.chance.randrange(56, 70) if step % 4 else archive.chance.randrange(56)
        if step % 3 == 0:
            archive.write_case(number)
        else:
            archive.cases.pop(number, None)
        changed = archive.index()
        changed_in_place += 0 < len(archive.was_read) < 30
        assert changed == archive.index(f"clean-{step}", IndexState())
    assert changed_in_place >= 8
    assert len(archive.cases) < 64


@pytest.mark.parametrize(
    "name", ["index.json", "terms/0/1.bin", "words/0/0.bin", "documents/0/2.bin"]
)
@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_lost_or_damaged_file_is_made_again(tmp_path, name, is_cut_short):
    archive = Archive(tmp_path, 20)
    whole = archive.index()
    path = tmp_path / "site/search-index" / name
    if is_cut_short:
        path.write_bytes(path.read_bytes()[:5])
    else:
        path.unlink()
    assert archive.index() == whole


def test_a_shard_keeps_postings_that_lie_far_apart_or_in_one_document():
    postings = {"a": array("I", [0, 3, 7, 8, 2**31 + 5]), "é": array("I", [70_001])}
    assert unpack_shard(pack_shard(postings)) == postings


def test_a_page_is_cut_into_sections_without_what_it_hides():
    html = """<h1 id="t">Top<a class="headerlink" href="#t">¶</a></h1><p>One</p><p>t<b>w</b>o</p>
        <h2 id="a">A &amp; <code>b</code></h2><div data-search-exclude><div>x</div>x<br></div>three
        <script>x</script><h2 id="b" data-search-exclude>x</h2><p>x</p><h3 id="c">C</h3>four"""
    documents = manual_documents(ManualPage("p/", "Page", html, ("tag",)))
    assert [(d.url, d.title, d.texts) for d in documents] == [
        ("p/", "Page", ["One two"]),
        ("p/#a", "A & b", ["three"]),
        ("p/#c", "C", ["four"]),
    ]
    assert documents[0].keywords == ["Top", "tag"]


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", "Zahlung Zahlungen"),
        ("pt-BR", "pagamento pagamentos"),
        ("ru", "ошибка ошибки"),
        ("el", "ιζω ιζω"),
        ("ja", "retry retries"),
    ],
)
def test_words_are_stemmed_in_the_sites_language(language, forms):
    indexed = index_document(Document(url="", title=forms), language)
    _stem, _title = indexed.terms.split()
    assert len(indexed.levels) == 2
