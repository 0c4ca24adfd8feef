import contextlib
import textwrap

import pytest

from faultbook.records.decoding import decode_patch
from faultbook.records.patch_text import patch_in
from faultbook.repositories.model import PatchError
from tests.repositories.making import Link

LINES = "".join(f"line {number}\n" for number in range(20))


def creating(path, content="x", mode="100644"):
    return (
        f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
        f"@@ -0,0 +1 @@\n+{content}\n\\ No newline at end of file\n"
    )


@pytest.mark.parametrize("folder", ["", "lib/[x] é/"])
def test_a_written_patch_applies_here_and_with_plain_git(repo, open_checkout, folder):
    before = {"edited": "1\n", "gone": "g", "old name": LINES, "crlf": b"1\r\n", "was-file": "f"}
    before |= {"latin 1*": b"\xe9\n", "binary": b"\0\1", "run": "r", 'ö"\tdd': "1", "d/f": "d"}
    old = repo.commit(files={folder + name: content for name, content in before.items()})
    after = {"edited": "2", "gone": None, "old name": None, "new/name": LINES, "crlf": b"2\r\n"}
    after |= {"latin 1*": b"\xe8\n", "binary": b"\0\2", 'ö"\tdd': "2", "link": Link("edited")}
    after |= {"was-file": None, "was-file/now": "n", "empty": "", "d/f": None}
    repo.write({folder + name: content for name, content in after.items()})
    (repo.root / folder / "run").chmod(0o755)
    (repo.root / folder / "d").rmdir()
    new = repo.commit(files={folder + "d": Link("new")})
    checkout = open_checkout(repo.root / folder)
    patch = checkout.patch_between(checkout.tree(old), checkout.tree(new))
    assert checkout.patched(checkout.tree(old), patch).digest == checkout.tree(new).digest
    repo.git("checkout", old)
    repo.git("apply", "--index", stdin=patch.encode())
    assert repo.git("write-tree") == repo.git("rev-parse", f"{new}^{{tree}}")


def test_a_patch_applies_as_people_save_it(repo, open_checkout):
    old, new = repo.commit(files={"a.py": LINES}), repo.commit(files={"a.py": LINES + "more \n"})
    checkout = open_checkout(repo.root)
    patch = repo.git("diff", old, new) + "\n"
    mail = repo.git("format-patch", "--stdout", old)
    plain = patch[patch.index("--- ") :]
    for saved in (patch.replace("\n", "\r\n"), patch[:-1], "\ufeff" + patch, mail, plain):
        assert checkout.patched(checkout.tree(old), saved).digest == checkout.tree(new).digest


def test_changes_beside_a_subfolder_are_passed_over(repo, open_checkout):
    old = repo.commit(files={"lib/a": "1\n", "b": "1\n"})
    new = repo.commit(files={"lib/a": "2\n", "b": "2\n"})
    checkout = open_checkout(repo.root / "lib")
    tree = checkout.patched(checkout.tree(old), repo.git("diff", old, new))
    assert dict(tree.files) == {"a": b"2\n"}
    with pytest.raises(PatchError, match="changes nothing in `lib/`"):
        checkout.patched(checkout.tree(old), repo.git("diff", old, new, "b"))


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("--- a/a\n+++ b/a\n@@ -1 +1 @@\n-7\n+8\n", r"does not apply.*a:1.*`git diff`"),
        ("--- a/no\n+++ b/no\n@@ -1 +1 @@\n-7\n+8\n", "does not apply.*no: No such file"),
        (creating("a"), "already exists"),
        ("Just prose.", "No valid patches"),
        ("", "No valid patches"),
        (creating("../escaped"), "outside the tree"),
        (creating(".git/config"), "outside the tree"),
        (creating("out", "../..", "120000"), "a link out of the tree"),
        (creating("sly", "d/up/..", "120000"), "a link out of the tree"),
        (creating("d/up/x"), "`d/up` is no folder"),
        (creating("d"), "`d`, which is a folder"),
        (creating("new", "..", "120000") + creating("new/x"), "beyond a symbolic link"),
    ],
)
def test_a_patch_that_does_not_apply_or_leads_out_is_refused(repo, open_checkout, patch, cause):
    head = repo.commit(files={"a": "1\n", "d/up": Link("..")})
    checkout = open_checkout(repo.root)
    with pytest.raises(PatchError, match=cause):
        checkout.patched(checkout.tree(head), patch)


@pytest.mark.parametrize(
    "settings",
    [
        "-c diff.noprefix=true diff",
        "-c diff.mnemonicPrefix=true diff",
        "-c color.ui=always diff",
        "-c diff.context=0 diff",
        "-c diff.suppressBlankEmpty=true -c core.quotePath=false -c diff.renames=copies diff",
        "-C lib -c diff.relative=true diff",
        "-C lib -c diff.relative=true -c diff.noprefix=true -c color.ui=always diff",
        "diff --src-prefix=x/old/ --dst-prefix=y/new/",
    ],
)
@pytest.mark.parametrize("folder", ["", "lib"])
def test_a_patch_applies_whatever_the_settings_of_git(repo, open_checkout, settings, folder):
    before = {"a.py": f"\n{LINES}", "é b.py": b"\xe9\n1\n", "crlf": b"1\r\n", "was": LINES * 2}
    repo.write({"a.py": "a namesake"})
    old = repo.commit(files={f"lib/{name}": text for name, text in before.items()})
    after = {"a.py": "\n" + LINES.replace("line 9\n", "line 9\nnew\n"), "é b.py": b"\xe9\n2\n"}
    after |= {"crlf": b"2\r\n", "was": None, "now/is": LINES * 2 + "1", "new/a b.py": "1"}
    repo.write({f"lib/{name}": text for name, text in after.items()})
    repo.git("add", "--all")
    repo.git(*settings.split(), "--cached", f"--output={repo.root.parent / 'saved'}")
    patch, new = decode_patch((repo.root.parent / "saved").read_bytes()), repo.commit()
    checkout = open_checkout(repo.root / folder)
    assert checkout.patched(checkout.tree(old), patch).digest == checkout.tree(new).digest


HUNK = "@@ -9,3 +9,3 @@\n line 8\n-line 9\n+nine\n line 10\n"
HEADER = "--- a/a.py\n+++ b/a.py\n"
LOOSE = {
    "no last context": HEADER + "@@ -9,2 +9,2 @@\n line 8\n-line 9\n+nine\n",
    "wrong context": HEADER + HUNK.replace("line 8", "other"),
    "indented": textwrap.indent(HEADER + HUNK, "    "),
    "one prefix twice": f"diff --git a/a.py a/a.py\n--- a/a.py\n+++ a/a.py\n{HUNK}",
    "a binary file": "diff --git a/b b/b\nindex 1111111..2222222 100644\n"
    f"Binary files a/b and b/b differ\ndiff --git a/a.py b/a.py\n{HEADER}{HUNK}",
    "partly applied": HEADER + HUNK + "@@ -15,3 +15,3 @@\n line 14\n-old\n+line 15\n line 16\n",
    "beside a link that leads out": creating("python", "/usr/bin/python3", mode="120000")
    + f"diff --git a/a.py b/a.py\n{HEADER}{HUNK.replace('line 8', 'other')}",
    "normal format": "Index: a/a.py\n10c10\n< line 9\n---\n> nine\n",
    "context format": "*** a/a.py\n--- b/a.py\n***************\n*** 10 ****\n! line 9\n"
    "--- 10 ----\n! nine\n",
}


@pytest.mark.parametrize("kind", LOOSE)
def test_an_answer_applies_if_swebench_would_apply_it(repo, open_checkout, kind):
    old = repo.commit(files={"a.py": LINES, "b": b"\0"})
    checkout = open_checkout(repo.root)
    tree = checkout.answered(checkout.tree(old), patch_in(LOOSE[kind]))
    assert dict(tree.files) == {"a.py": LINES.replace("line 9", "nine").encode(), "b": b"\0"}


def test_an_answer_made_on_another_commit_is_merged(repo, open_checkout):
    first = repo.commit(files={"a.py": LINES})
    both = LINES.replace("line 4", "four").replace("line 15", "fifteen")
    patch = repo.git("diff", first, repo.commit(files={"a.py": both})) + "\n"
    ours = LINES.replace("line 4", "four").replace("line 0", "zero").replace("line 2\n", "")
    checkout = open_checkout(repo.root)
    tree = checkout.answered(checkout.tree(repo.commit(files={"a.py": ours})), patch)
    assert tree.files["a.py"].decode() == ours.replace("line 15", "fifteen")


def test_a_loose_patch_runs_nothing_and_writes_nowhere_else(repo, open_checkout, tmp_path):
    checkout, target = open_checkout(repo.root), tmp_path / "written"
    tree = checkout.tree(repo.commit(files={"a.py": LINES}))
    fuzzy = LOOSE["wrong context"]
    for patch in (
        fuzzy + creating(f"../../../../../..{target}"),
        fuzzy + creating("out", tmp_path, mode="120000") + creating("out/written"),
        f"{fuzzy}{HEADER}1a\nx\n.\n!touch {target}\n",
    ):
        with contextlib.suppress(PatchError):
            assert not checkout.answered(tree, patch).links
        assert not target.exists()


def test_a_patch_may_add_a_file_that_the_option_generates(repo, open_checkout):
    checkout = open_checkout(repo.root, files=(("v.py", "0"),))
    tree = checkout.tree(repo.commit(files={"a.py": LINES}))
    assert checkout.patched(tree, creating("v.py", "1")).files["v.py"] == b"1"
