import pytest

from tests.execution.support import PYTHON, needs_listener, needs_sandbox, printed

pytestmark = needs_sandbox

PROGRAMS = {
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        print(sum(ThreadPoolExecutor(32).map(abs, [-1] * 42)))
    """,
    "asyncio": """
        import asyncio
        async def main():
            child = await asyncio.create_subprocess_exec("echo", "40", stdout=-1)
            return int((await child.communicate())[0]) + await asyncio.to_thread(int, "2")
        print(asyncio.run(main()))
    """,
    "tempfile": """
        import pathlib, tempfile
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as file:
            pathlib.Path(folder, "a").write_text("4")
            file.write("2")
            file.seek(0)
            print(pathlib.Path(folder, "a").read_text() + file.read())
    """,
    "subprocess": """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "print(42)"], check=True, stdin=subprocess.DEVNULL)
    """,
    "a shell": "import os; os.system('echo 42 | cat')",
    "ctypes": "import ctypes; print(ctypes.CDLL(None).abs(-42))",
    "zoneinfo": """
        import datetime, zoneinfo
        print(datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo"))
              .utcoffset().seconds // 3600 + 33)
    """,
    "sqlite3": """
        import sqlite3
        database = sqlite3.connect("a.db")
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t AS SELECT 42")
        print(*database.execute("SELECT * FROM t").fetchone())
    """,
    "random sources": "import secrets, uuid; print(len(secrets.token_hex(5) + uuid.uuid4().hex))",
    "a process with a pipe": """
        import multiprocessing
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.get_context("fork").Process(target=theirs.send, args=[42]).start()
        print(ours.recv())
    """,
}


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_the_standard_library_works(forked, source):
    assert printed(forked, source) == "42"


def test_a_childs_exit_does_not_fail_a_shells_next_fork(forked):
    source = "import os; os.system('for i in $(seq 25); do true | true | true; done; echo done')"
    assert {printed(forked, source) for _ in range(10)} == {"done"}


@needs_listener
def test_copies_keep_their_modes_and_times(forked):
    source = """
        import os, pathlib, shutil
        os.mkdir("a")
        pathlib.Path("a/file").touch()
        os.chmod("a/file", 0o640)
        os.utime("a/file", (5, 7))
        shutil.copy("a/file", "copy")
        shutil.copytree("a", "b")
        print(oct(os.stat("copy").st_mode), os.stat("b/file").st_mtime)
    """
    assert printed(forked, source) == "0o100640 7.0"


@pytest.mark.skipif(bool(PYTHON), reason="the other interpreter may lack numpy")
def test_numpy_works(forked):
    source = "import numpy; print(numpy.linalg.solve([[0.5]], [21]))"
    assert printed(forked, source) == "[42.]"
