"""Real git repositories, in temporary folders."""

import os
import subprocess
import textwrap

_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Test"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.com"),
}


def run_git(folder, *arguments, stdin=b"", day=None):
    variables = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | _VARIABLES
    variables |= {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z"} if day else {}
    command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=variables, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().removesuffix("\n")


class Link(str):
    """The target of a symbolic link, as a file's content."""


class Repo:
    def __init__(self, root, *init_flags):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if not (root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main", *init_flags)

    def git(self, *arguments, stdin=b""):
        return run_git(self.root, *arguments, stdin=stdin)

    def write(self, files):
        """Write text (dedented), bytes or a `Link` to each path. None removes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None or path.is_symlink():
                path.unlink()
            if content is None:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                path.symlink_to(content)
            else:
                text = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
                path.write_bytes(text)

    def commit(self, message="Change", files=None, day=None):
        """Write the files and commit all that has changed. Gives the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        run_git(self.root, "commit", "--quiet", "--allow-empty", "--message", message, day=day)
        return self.git("rev-parse", "HEAD")

    def clone(self, root, *flags):
        self.git("clone", "--quiet", *flags, self.root.as_uri(), root)
        return Repo(root)
