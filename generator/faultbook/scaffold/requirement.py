"""Make the line that installs Faultbook. It names a source: on PyPI the name is not ours."""

import os
import re
from pathlib import Path

from faultbook.base.errors import FaultbookError
from faultbook.site.origin import installed_url

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_URL = re.compile(r"(git\+)?(https?|ssh|git|file)://\S+")
_SCP_ADDRESS = re.compile(r"([\w.-]+@[\w.-]+):/?(\S+)")


def installed_requirement(casebook: Path) -> str | None:
    """Make the line from what the installer recorded (PEP 610): nothing, for an index."""
    url = installed_url()
    return url and _requirement_line(url, casebook)


def given_requirement(source: str, casebook: Path) -> str:
    """Make the line from a git URL, an archive's URL, or the path of an archive or checkout."""
    text = re.sub(r"^faultbook\s*@\s*", "", source.strip())
    path = Path(os.path.expanduser(text))
    is_archive = text.endswith(_ARCHIVES) and os.path.isfile(path)
    if text and (is_archive or os.path.isfile(path / "pyproject.toml")):
        return _requirement_line(path.resolve().as_uri(), casebook)
    if address := _SCP_ADDRESS.fullmatch(text):
        text = f"ssh://{address[1]}/{address[2]}"
    if not _URL.fullmatch(text):
        raise FaultbookError(
            f"--source: {source!r} is not a URL, a wheel or a checkout of Faultbook; "
            "give one such as git+https://HOST/OWNER/REPOSITORY"
        )
    is_plain = text.startswith(("git+", "file:")) or re.split("[?#]", text)[0].endswith(_ARCHIVES)
    return _requirement_line(text if is_plain else f"git+{text}", casebook)


def is_local(requirement: str) -> bool:
    """Tell whether only this machine can install from it."""
    return requirement.startswith(("faultbook @ file:", "git+file:"))


def _requirement_line(url: str, casebook: Path) -> str:
    """Write the line, with a relative path for a source that travels within the casebook."""
    inside = f"{casebook.resolve().as_uri()}/"
    if url.startswith(inside) and re.fullmatch(r"[\w./-]+", path := url.removeprefix(inside)):
        return f"./{path}"
    # Older pips refuse a name before a git URL that has no host.
    return url if url.startswith("git+file:") else f"faultbook @ {url}"
