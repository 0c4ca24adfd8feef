import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from faultbook.base.writing import write_files, write_folder, writing
from faultbook.features.sealing.rewriting import rewrite
from faultbook.records.catalog import Listing, heading_of
from faultbook.records.discovery import Source
from faultbook.records.entries import entries_of
from faultbook.records.problems import RecordError
from tests.commands.invoking import invoke
from tests.helpers import FIXED, json_case
from tests.records.reading import ids

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


def files_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.is_dir() or p.read_bytes() for p in folder.rglob("*")
    }


def test_an_interrupted_write_leaves_the_old_files_and_nothing_else(book):
    files = {book.write("records/a.json", "old"): b"new", book.records / "b/c/d": b"new"}
    with pytest.raises(KeyboardInterrupt), writing(files) as drafts:
        drafts.write(files)
        raise KeyboardInterrupt
    assert files_in(book.records) == {"a.json": b"old"}


def test_a_killed_write_leaves_no_part_and_the_next_tidies_up(book):
    code = """
import os, pathlib
from faultbook.base.writing import writing
files = {pathlib.Path("A/case.yml"): b"1" * 99_999, pathlib.Path("A/fixed.py"): b"2"}
with writing(files) as drafts:
    drafts.write(files)
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=book.records).returncode == 9
    assert (list(book.records.glob("[!.]*")), ids(book.records)) == ([], [])
    assert write_folder(book.records / "A", {"a": b""})
    assert not write_folder(book.records / "A", {"b": b""})
    assert files_in(book.records) == {"A": True, "A/a": b""}


@posix_only
def test_a_replaced_file_keeps_its_permissions_and_its_links(book):
    path, link = book.write("records/a.json", "old"), book.root / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    write_files({link: b"new"})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    "command",
    [
        "seal AGE-1",
        "new NEW-1",
        "init other",
        "unpack records/AGE-1.json out",
        "export data --split a=0.5,b=0.5",
        "grade AGE-1 mine.py --save",
    ],
)
def test_a_command_that_runs_out_of_room_changes_nothing(book, command, monkeypatch):
    book.add(json_case())
    book.write("mine.py", FIXED)
    book.write("data/a.jsonl", "old")
    book.configure(cache_dir=str(book.root.parent / "cache"))
    before, synced = files_in(book.root), []

    def sync_until_full(descriptor):  # a full disk may not say so any earlier
        synced.append(descriptor)
        if len(synced) == (1 if command.startswith(("seal", "grade")) else 2):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", sync_until_full)
    done = invoke(book, *command.split())
    assert (done.code > 0, "No space left" in done.out + done.err) == (True, True)
    assert files_in(book.root) == before


def test_writers_of_one_file_take_turns(book):
    lines = [json.dumps(json_case(f"R-{n}", contract="c" * 50_000)) for n in range(8)]
    source = Source(str(path := book.write("records/all.jsonl", "\n".join(lines))), "jsonl")
    listings = [Listing(heading_of(e), source, n) for n, e in enumerate(entries_of(source, print))]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: rewrite(source, {each: f'"{each.index:99}"'}), listings))
    assert [int(json.loads(line)) for line in path.read_text().splitlines()] == list(range(8))


def test_a_record_that_was_edited_meanwhile_is_not_overwritten(book):
    source = Source(str(book.add(json_case())), "json")
    [entry] = entries_of(source, print)
    path = book.add(json_case(title="Edited"))
    with pytest.raises(RecordError, match="changed meanwhile"):
        rewrite(source, {Listing(heading_of(entry), source, 0): "{}"})
    assert "Edited" in path.read_text()
