import subprocess
import sys

from faultbook.site.output import site_lock
from tests.commands.invoking import invoke
from tests.helpers import json_case


def start_build(book, command):
    arguments = [sys.executable, "-m", command, "build", "--strict"]
    return subprocess.Popen(arguments, cwd=book.root, stderr=subprocess.PIPE, encoding="utf-8")


def test_builds_in_one_folder_wait_their_turn(book):
    book.add(json_case())
    with site_lock(book.site, print):
        builds = [start_build(book, command) for command in ("faultbook", "mkdocs")]
        for build in builds:
            assert any("Another build is writing" in line for line in build.stderr)
        assert list(book.site.glob("*")) == []
    said = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], said
    assert sorted("(0 executed" in text for text in said) == [False, True]
    assert "verified" in book.page("cases/age-1")


def test_a_build_that_fails_lets_go_although_its_process_lives_on(book):
    torn = book.write("records/torn.json", "{")
    assert invoke(book, "build", "--strict").code == 1
    torn.unlink()
    assert "Another build" not in book.build().stderr


def test_a_build_within_a_build_does_not_wait_for_itself(tmp_path):
    said = []
    with site_lock(tmp_path, said.append), site_lock(tmp_path / "a" / "..", said.append):
        assert said == []
