"""Running uv, and telling its complaints without this machine's folders or an index's token."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from faultbook.base.errors import FaultbookError
from faultbook.base.redaction import without_credentials
from faultbook.base.text import clip

_UNREACHABLE = re.compile(
    "Failed to fetch|Request failed|error sending request|network (connectivity|timeout)"
    "|No space left|[Cc]ould not (resolve|connect)|failed to download"
)


class InstallError(FaultbookError):
    """An environment cannot be made. The message may be published, so it names no folder."""

    @property
    def may_pass(self) -> bool:
        """Tell whether the network or the machine is to blame, so that no other choice helps."""
        if isinstance(self.__cause__, InstallError) and self.__cause__.may_pass:
            return True
        return bool(_UNREACHABLE.search(str(self)))


def run_uv(
    folder: Path, *arguments: str, stdin: str = "", settings: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[str]:
    """Run it where its configuration is to be found. Raises `InstallError`."""
    from uv import find_uv_bin

    # uv looks on PATH, where pyenv shows only the versions that are switched on.
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    path = [folder for folder in os.get_exec_path() if Path(folder) != pyenv / "shims"]
    path += map(str, sorted(pyenv.glob("versions/*/bin"), reverse=True))
    done = subprocess.run(
        [find_uv_bin(), "--color", "never", "--no-progress", *arguments],
        cwd=folder,
        env=os.environ | {**settings, "PATH": os.pathsep.join(path), "UV_NO_WRAP": "1"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        said = re.split(r"(?m)^error: ", done.stderr, maxsplit=1)[-1]
        said = re.sub(r"\s*\n\s*cause: ", ": ", said.strip())
        error = InstallError(" ".join(said.replace(" in `-` at position 0", "").split()))
        error.add_note(done.stderr)
        raise error
    return done


def without_secrets(message: str, cache_dir: Path, root: Path, length: int = 600) -> str:
    """Take out this machine's folders, and all of a URL that could be a credential."""
    for folder, name in ((cache_dir, "CACHE/"), (root, ""), (Path.home(), "~/")):
        if len(folder.resolve().parts) > 1:
            message = message.replace(f"{folder.resolve()}{os.sep}", name)
    return clip(hosts_only(message), length)


def hosts_only(text: str) -> str:
    """Cut each URL down to its host and its archive's name: an index's token may be any part."""

    def cut(url: re.Match[str]) -> str:
        address = without_credentials(url[0])[3:]
        host = re.split("[/?#]", re.sub("^[^/?#]*@", "", address))[0]
        archive = re.search(
            r"/[\w.+-]+\.(whl|tar\.gz|zip)(?![\w./-])", re.split("[?#]", address)[0]
        )
        return f"://{host}/…{archive[0] if archive else ''}"

    return re.sub(r"://[^\s`]*[^\s`).,:]", cut, text)
