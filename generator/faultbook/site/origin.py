"""Where this Faultbook was installed from. On PyPI the name is not ours, so a name will not do."""

import functools
import importlib.metadata
import json
import re
from urllib.parse import quote

from faultbook.base.redaction import credentials_in

# With a user or a query, an address may hold a secret.
_PUBLIC_URL = re.compile(r"(git\+)?https://[\w.:-]+/[\w./@+%~-]+(#subdirectory=[\w./%-]+)?")


def installed_url() -> str | None:
    """Read the address that the installer recorded (PEP 610): nothing, for an index."""
    try:
        origin = json.loads(
            importlib.metadata.distribution("faultbook").read_text("direct_url.json") or ""
        )
        url: str = origin["url"]
        if vcs := origin.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    except (importlib.metadata.PackageNotFoundError, ValueError, LookupError, TypeError):
        return None
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={quote(folder)}"
    return url


@functools.cache
def public_url() -> str | None:
    """Give that address, if a reader of the site can be sent to it."""
    url = installed_url()
    return url if url and _PUBLIC_URL.fullmatch(url) and not any(credentials_in(url)) else None
