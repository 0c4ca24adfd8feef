"""A sandboxed verdict equals the unsandboxed one, or is an error that names the refusal."""

import contextlib
import dataclasses
import os
import re
import shutil
import socket
import struct
import subprocess
import textwrap

import pytest

from faultbook.checking import accidents
from faultbook.execution import limits
from faultbook.execution.sandbox.workspace import Workspace
from faultbook.features.strength.measuring import measure_strength
from tests.execution.support import (
    CASE,
    case_of,
    environment,
    judge,
    needs_listener,
    needs_namespaces,
    needs_posix,
    needs_sandbox,
    with_interpreter,
    with_paths,
)

pytestmark = [needs_posix, needs_sandbox, needs_listener]

# Each is the body of a function that gives 42. OUTSIDE is a folder with a file `data` in it.
WORKS = {
    "many children": "return sum(subprocess.call('true') == 0 for _ in range(150)) - 108",
    "pwd": "import grp, pwd; pwd.getpwuid(os.getuid()), grp.getgrgid(os.getgid()); return 42",
    "the user's name": "import getpass; getpass.getuser(); return 42",
    "git": """
        for command in "init", "add .", "-c user.name=a -c user.email=a@b commit -m 42":
            subprocess.run(["git", *command.split()], check=True, capture_output=True)
        return int(subprocess.check_output(["git", "log", "--format=%s"]))
    """,
    "an executable helper": "return int(subprocess.check_output('./answer.sh'))",
    "a helper in Python": "return int(subprocess.check_output('./answer'))",
    "python on PATH": """
        ask = ["python", "-c", "import sys; print(sys.prefix)"]
        return 42 * (subprocess.check_output(ask, text=True).strip() == sys.prefix)
    """,
    "a pipeline": "return int(os.popen('seq 50 | grep 42 | sort | awk 1 | sed 1q').read())",
    "many files": "return len([open(os.devnull) for _ in range(600)]) - 558",
    "an archive": """
        import shutil
        shutil.unpack_archive(shutil.make_archive("a", "gztar", base_dir="answer"), "b")
        return 42 * os.path.isfile("b/answer")
    """,
    "a copy": "import shutil; shutil.copy2('answer', 'b'); return 42 * os.access('b', os.X_OK)",
    "a signal": "import signal; signal.signal(15, print); os.kill(os.getpid(), 15); return 42",
    "a pair of sockets": "a, b = socket.socketpair(); a.send(b'*'); return ord(b.recv(1))",
    "a named pipe": "os.mkfifo('pipe'); return 42",
    "a lock": "import fcntl; fcntl.flock(open('answer'), fcntl.LOCK_EX); return 42",
    "mmap": "import mmap; return len(mmap.mmap(-1, 42))",
    "types": "import mimetypes; return 42 * (mimetypes.guess_type('a.css')[0] == 'text/css')",
    "the platform": "import platform; platform.platform(); return 42 * bool(os.cpu_count())",
    "certificates": "import ssl; ssl.create_default_context(); return 42",
    "a library by name": "import ctypes.util; return 42 * bool(ctypes.util.find_library('m'))",
    "a service": "return socket.getservbyname('http') - 38",
    "a missing file": "return 42 * (subprocess.call(['cat', OUTSIDE + '/absent']) == 1)",
}
NEEDS_NAMESPACES = {
    "a thread pool": """
        from multiprocessing.pool import ThreadPool
        return sum(ThreadPool(2).map(abs, [-40, 2]))
    """,
    "a process pool": """
        with multiprocessing.get_context("fork").Pool(2) as pool:
            return sum(pool.map(abs, [-40, 2]))
    """,
    "a spawned executor": """
        from concurrent.futures import ProcessPoolExecutor
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(abs, -42).result()
    """,
    "a shared value": "return multiprocessing.get_context('fork').Value('i', 42).value",
    "shared memory": """
        from multiprocessing.shared_memory import SharedMemory
        (memory := SharedMemory(create=True, size=42)).unlink()
        return memory.size
    """,
}
NEEDS_UNIX_SOCKETS = {
    "a manager": "with multiprocessing.Manager() as manager: return manager.list([42])[0]",
    "a fork server": """
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            return pool.apply(abs, [-42])
    """,
}
# With what the error must say.
REFUSED = {
    "a server": ("socket.create_server(('127.0.0.1', 0)); return 42", "socket.*`loopback: true`"),
    "a datagram": ("socket.socket(type=socket.SOCK_DGRAM); return 42", "an IPv4 socket"),
    "reading": ("return int(open(OUTSIDE + '/data').read())", "to read `.*/data`.*`paths`"),
    "listing": ("import glob; return 42 * bool(glob.glob(OUTSIDE + '/d*'))", "to read .*`paths`"),
    "a link": ("os.symlink(OUTSIDE, 'l'); return int(open('l/data').read())", "read `l/data`"),
    "writing": ("return open(OUTSIDE + '/new', 'w').write('a' * 42)", "to change .*`tempfile`"),
    "a folder": ("os.rmdir(tempfile.mkdtemp(dir=OUTSIDE)); return 42", "to change"),
    "a new name": ("os.link(OUTSIDE + '/data', tempfile.mktemp(dir=OUTSIDE)); return 42", "change"),
    "a mode": ("os.chmod(OUTSIDE + '/data', 0o644); return 42", "a mode or time"),
    "from C": (
        "import sqlite3; sqlite3.connect(OUTSIDE + '/a.db').execute('VACUUM'); return 42",
        "/a.db`",
    ),
    "in a child": ("return int(os.popen(f'cat {OUTSIDE}/data 2>&-').read() or 0)", "/data`"),
    "a program": ("return subprocess.call(OUTSIDE + '/program')", "/program`"),
    "a session": ("return 42 + subprocess.call('true', start_new_session=True)", "process group"),
    "a priority": ("os.nice(1); return 42", "the system call setpriority"),
    "a terminal": ("os.openpty(); return 42", "/dev/ptmx"),
    "its parent": ("os.kill(os.getppid(), 0); return 42", "signal a process outside"),
    "children at once": (
        f"[os.fork() or os._exit(0) for _ in range({limits.CHILD_PROCESSES + 1})]; return 42",
        "child processes at once",
    ),
    "a large file": ("open('big', 'w').truncate(2**27); return 42", "a file of over 64 MiB"),
    "many threads": (
        "import threading; e = threading.Event()\n"
        "for _ in range(300): threading.Thread(target=e.wait, daemon=True).start()\nreturn 42",
        "`memory` option",
    ),
}
HELPERS = {"answer.sh": b"#!/bin/sh\necho 42\n", "answer": b"#!/usr/bin/env python3\nprint(42)\n"}
RIGHT = "def solve():\n    return 42\n"
PROBE = "import socket\ntry:\n    socket.socket(socket.AF_INET6)\nexcept OSError:\n    pass\n"


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "data").write_text("42")
    (folder / "program").write_text("#!/bin/sh\nexit 42\n")
    (folder / "program").chmod(0o755)
    return folder


def solution(body, outside=""):
    lines = textwrap.indent(textwrap.dedent(body), "    ")
    modules = ("multiprocessing", "os", "socket", "subprocess", "sys", "tempfile")
    imports = "".join(f"import {name}\n" for name in modules if f"{name}." in body)
    return f"{imports}OUTSIDE = {str(outside)!r}\ndef solve():\n{lines}\n"


def caught(source):
    """Hide the refusal, as code does that falls back on a default."""
    return f"{source}\ndef solve(f=solve):\n    try: return f()\n    except OSError: return None\n"


def assert_works(runners, source):
    for runner in runners:
        case = case_of(broken=source, fixed=source, files=HELPERS)
        outcome = case.run(runner, case.subject.versions["fixed"])
        assert outcome.passed, outcome


@pytest.mark.parametrize("body", WORKS.values(), ids=WORKS)
def test_ordinary_code_works(forked, plain, outside, body):
    assert_works([plain, forked], solution(body, outside))


@needs_namespaces
@pytest.mark.parametrize("body", NEEDS_NAMESPACES.values(), ids=NEEDS_NAMESPACES)
def test_multiprocessing_works(forked, plain, body):
    assert_works([plain, forked], solution(body))


@needs_namespaces
@pytest.mark.skipif(environment().interpreter.landlock < 9, reason="it needs Linux 7.1")
@pytest.mark.parametrize("body", NEEDS_UNIX_SOCKETS.values(), ids=NEEDS_UNIX_SOCKETS)
def test_multiprocessing_works_through_sockets(forked, plain, body):
    assert_works([plain, forked], solution(body))


@pytest.mark.parametrize(("body", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_is_an_error_even_if_it_is_caught(forked, plain, outside, body, message):
    source = solution(body, outside)
    assert_works([plain], source)
    hides = "truncate" not in body  # only its message shows a limit on resources
    for broken in (source, caught(source) if hides else source):
        assert_error(judge(forked, broken=broken, fixed=RIGHT), f"the sandbox refused.*{message}")


def assert_error(evidence, message):
    assert evidence.status == "error"
    assert re.search(message, evidence.problems[0].message)


@pytest.mark.parametrize(
    ("kernel", "body", "message"),
    [
        ({"namespaces": False}, NEEDS_NAMESPACES["a thread pool"], "shared memory.*sysctl"),
        ({"landlock": 4}, "socket.socket(socket.AF_UNIX); return 42", "Unix socket.*`spawn`"),
        ({"seccomp": "filter"}, REFUSED["a server"][0], "cannot tell which"),
    ],
)
def test_a_lesser_kernel_gives_an_error_too(start, kernel, body, message):
    runner = start(with_interpreter(environment(), **kernel))
    assert_error(judge(runner, broken=solution(body), fixed=RIGHT), message)


@needs_namespaces
def test_right_code_with_a_thread_pool_refutes_its_case(forked):
    broken = solution(NEEDS_NAMESPACES["a thread pool"])
    assert judge(forked, broken=broken, fixed=RIGHT).status == "refuted"


def test_a_refusal_does_not_refute_a_fix_or_pass_its_check(forked):
    refused = solution(REFUSED["a server"][0])
    wrong = RIGHT.replace("42", "0")
    assert_error(judge(forked, broken=wrong, fixed=caught(refused)), "^fixed cannot be judged")
    expects_error = judge(forked, broken=wrong, fixed=refused, check={"raises": "OSError"})
    assert_error(expects_error, "^fixed cannot be judged by check 1")


def test_a_refusal_does_not_refute_a_case_by_hiding_its_bug(forked, plain):
    broken = solution("try: socket.socket()\nexcept OSError: return 42")
    assert judge(plain, broken=broken, fixed=RIGHT).status == "verified"
    assert_error(judge(forked, broken=broken, fixed=RIGHT), "^broken cannot be judged")


def test_grades_and_submissions_follow_the_same_rule(book):
    refused = "import socket\ndef solve(age):\n    return socket.socket() and age >= 18\n"
    book.write("class/refused.py", refused)
    book.add_folder("AGE-2")
    book.add({"kind": "submission", "id": "S-1", "title": "A", "case": "AGE-2", "source": refused})
    graded = book.report("grade", "AGE-2", "class")["records"]
    for record in (*graded, *book.report("check", "S-1")["records"]):
        assert record["status"] == "error"
        assert "the sandbox refused an IPv4 socket" in record["problems"][0]


def test_a_mutant_that_is_refused_is_neither_caught_nor_missed(forked, plain):
    fixed = (
        "import socket\ndef solve(n=1):\n    if n < 0:\n        socket.socket()\n    return 42\n"
    )
    case = case_of(broken="solve = int", fixed=fixed)
    sandboxed, free = (
        measure_strength(r, CASE, case, case.run_versions(r)["fixed"]) for r in (forked, plain)
    )
    assert sandboxed.caught == free.caught
    assert sandboxed.mutants < free.mutants


def test_a_refusal_that_the_fix_gets_over_hides_no_bug(forked):
    fixed, wrong = PROBE + RIGHT, PROBE + RIGHT.replace("42", "0")
    assert judge(forked, broken=wrong, fixed=fixed).status == "verified"
    for body in ("socket.socket(socket.AF_INET6)", "socket.socket()"):
        broken = PROBE + caught(solution(f"{body}; return 42"))
        assert_error(judge(forked, broken=broken, fixed=fixed), "socket")
    uncaught = solution("socket.socket(socket.AF_INET6); return 42")
    assert_error(judge(forked, broken=uncaught, fixed=fixed), "socket")


def test_a_refusal_that_a_library_gets_over_on_import_hides_no_bug(start, tmp_path):
    (tmp_path / "client.py").write_text(PROBE)
    runner = start(with_paths("auto", tmp_path))
    wrong = "import client\n" + RIGHT.replace("42", "0")
    assert judge(runner, broken=wrong, fixed=RIGHT).status == "verified"
    assert_error(judge(runner, broken=PROBE + wrong, fixed=RIGHT), "IPv6 socket")


@pytest.mark.parametrize(
    "body",
    [
        "os.mkdir('a', 0); open('a/b', 'w')",
        "import pwd; pwd.getpwuid(os.getuid()); raise PermissionError(13, 'Permission denied')",
        "import errno; raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))",
        "os.kill(os.getpid(), 9)",
        "import signal; signal.raise_signal(15)",
        "os.system('kill -9 $PPID')",
        "return 'File too large', 'Too many open files', 'not allowed to raise maximum limit'",
        "return os.popen('echo Interrupted system call').read(), \"can't start new thread\"",
        "from unittest.mock import Mock; Mock(side_effect=OSError(4, os.strerror(4)))()",
        "import resource; resource.setrlimit(7, (9, 9)); [open(os.devnull) for _ in range(9)]",
        "import resource; resource.setrlimit(1, (999, 999)); open('a', 'w').truncate(9999)",
    ],
)
def test_a_failure_that_only_looks_like_an_accident_is_a_bug(forked, body):
    assert judge(forked, broken=solution(body), fixed=RIGHT).status == "verified"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[os.pipe() for _ in range(999)]", "open files"),
        ("import resource as r; r.setrlimit(7, r.getrlimit(7)); FILES", "files"),
        ("try: FILES\nexcept OSError as error: raise RuntimeError(error)", "open files"),
        ("try: FILES\nexcept OSError as error: raise OSError(*error.args) from None", "files"),
        ("return os.popen('python -c \"import os; FILES\" 2>&1').read()", "open files"),
        ("try: open('a', 'w').truncate(2**27)\nexcept OSError as e: return e.strerror", "a file"),
        ("f = open('big', 'wb', 0); f.seek(2**26); f.write(b'a')", "a file of over"),
        ("f = open('big', 'wb'); [f.write(bytes(2**20)) for _ in range(66)]", "a file of over"),
        ("import resource; resource.setrlimit(7, (9, 99999))", "raise a resource limit"),
    ],
)
def test_no_word_in_the_code_excuses_a_limit(forked, body, message):
    files = {"notes.py": b"# EMFILE RLIMIT_NOFILE EFBIG: Too many open files, File too large"}
    broken = solution(body.replace("FILES", "[os.pipe() for _ in range(999)]"))
    assert_error(judge(forked, broken=broken, fixed=RIGHT, files=files), message)


@needs_listener
def test_a_signal_from_outside_is_an_accident_whatever_the_code_says(forked, monkeypatch):
    """The run kills a child of its own, and is then killed as if for want of memory."""
    from faultbook.execution.sandbox.broker import Broker  # it imports only on Linux

    answer = Broker.answer

    def answer_and_kill(broker):
        answer(broker)
        if os.path.exists(f"{broker.rules.workspace.scratch}/ready"):
            os.kill(broker.group, 9)

    monkeypatch.setattr(accidents, "_PAUSES", (0,))
    monkeypatch.setattr(Broker, "answer", answer_and_kill)
    body = "subprocess.Popen(['sleep', '9']).kill(); os.mkdir('ready'); os.listdir(); os.listdir()"
    evidence = judge(forked, broken=solution(body), fixed=RIGHT, files={"a.py": b"skill = 1"})
    assert_error(evidence, "sent signal 9")


@needs_listener
def test_a_call_that_a_signal_took_back_is_seen_by_the_gap_that_it_leaves():
    from faultbook.execution.sandbox.witness import Witness  # it imports only on Linux

    witness, seen = Witness(1024, 0, list), []
    for request in (7, 8, 10):
        witness.see("openat", request, [0] * 6)
        seen.append({*witness.neared})
    assert seen == [set(), set(), {"Interrupted system call"}]


def test_an_editable_install_is_named_only_if_it_is_missed(start, make_venv, tmp_path):
    venv = make_venv(tmp_path / "venv")
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "shop.py").write_text("")
    (venv.packages / "shop.pth").write_text(str(tmp_path / "src"))
    runner = start(environment(python=venv.python))
    source = "def solve():\n    try: import %s\n    except ImportError: return 0\n    return 42"
    assert judge(runner, broken=source % "absent_package", fixed=RIGHT).status == "verified"
    assert_error(judge(runner, broken=source % "shop", fixed=RIGHT), "import `shop`.*`paths`")


def test_libraries_on_the_path_load_but_their_neighbours_stay_closed(start, outside, monkeypatch):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    compile = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", outside / "libanswer.so.1"]
    subprocess.run(compile, input=b"int answer(void) { return 42; }", check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{outside}:{os.environ.get('LD_LIBRARY_PATH', '')}")
    runner = start(dataclasses.replace(environment()))
    assert_works([runner], solution("import ctypes; return ctypes.CDLL('libanswer.so.1').answer()"))
    neighbour = solution(REFUSED["reading"][0], outside)
    assert_error(judge(runner, broken=neighbour, fixed=RIGHT), "to read")


@pytest.mark.parametrize(
    ("host", "port", "refused"),
    [("127.0.0.1", 80, None), ("192.0.2.1", 80, "192.0.2.1"), ("127.0.0.1", 53, "name server")],
)
def test_an_address_beyond_the_loopback_is_named(host, port, refused):
    """It judges only the bytes of an address: nothing connects."""
    from faultbook.execution.sandbox.refusals import Refusals  # it imports only on Linux

    address = struct.pack("=H", socket.AF_INET) + port.to_bytes(2) + socket.inet_aton(host)
    with contextlib.closing(Workspace(environment())) as workspace:
        refusal = Refusals(environment(), workspace, private=True).of_address(0, address)
    assert refused in refusal.message if refused else refusal is None
