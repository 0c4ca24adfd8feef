"""Make sure that the folder which a build empties holds nothing of the user's."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import SITE_INVENTORY, is_within
from faultbook.base.text import count
from faultbook.base.writing import write_files
from faultbook.config.options import Options
from faultbook.repositories.git import Git, top_of_checkout
from faultbook.site import output, urls

# An archive has too many of these to list.
_OF_RECORDS = re.compile(
    rf"({'|'.join(urls.SECTIONS)})(.*/)?"
    rf"({'|'.join(map(re.escape, (*output.RECORD_FILES, *output.OPTIONAL_FILES)))})"
    rf"|{re.escape(urls.FEED)}|{urls.SEARCH}.*|\.faultbook-(kept|drafts)/.*"
)
# What a build leaves, where it did not come to list its files.
_GENERATED = re.compile(
    r"(.*/)?index\.html|404\.html|robots\.txt|sitemap[\w-]*\.xml(\.gz)?|objects\.inv|search\.json"
    r"|search/search_index\.js(on)?|schemas/[\w-]+\.schema\.json"
    r"|assets/((faultbook|javascripts|stylesheets)/.*|images/favicon\.png)"
)
_LEFT_ALONE = (SITE_INVENTORY, ".gitignore", ".gitkeep", ".nojekyll", ".DS_Store")


def refuse_sources(site_dir: Path, options: Options) -> None:
    """Refuse a folder that overlaps the records, or holds a repository or a part of one."""
    site = site_dir.resolve()
    sources = {"the records": options.records, "the cache": options.cache_dir}
    sources |= {f"the repository `{name}`": each.path for name, each in options.repos.items()}
    sources |= {f"`{path}` of `paths`": path for path in options.paths}
    for name, source in sources.items():
        if is_within(source, site):
            raise _refusal(site_dir, f"holds {name}")
    if is_within(site, options.records):
        raise _refusal(site_dir, "lies within the records")
    if not site.is_dir():
        return
    if checkout := next(_checkouts_below(site), None):
        raise _refusal(site_dir, f"holds the repository {checkout}")
    # A built site may be committed, as on a branch for GitHub Pages.
    is_built = any(site.glob("assets/javascripts/bundle.*.min.js"))  # by Material, even without us
    if not is_built and not _was_built(site) and _has_work_in_git(site):
        raise _refusal(site_dir, "holds files of a git repository")


def refuse_strange_files(site_dir: Path, docs_dir: Path) -> None:
    """Refuse a folder with a file that no build of ours wrote."""
    was_built, (listed, is_complete) = _was_built(site_dir), _read_inventory(site_dir)
    may_have_more = was_built and not is_complete
    strange = [
        name
        for name in _files_in(site_dir)
        if name not in listed
        and not (was_built and _OF_RECORDS.fullmatch(name))
        and not (was_built and (docs_dir / name).is_file())
        and not (may_have_more and _GENERATED.fullmatch(name))
    ]
    if strange:
        files = count(len(strange), "file")
        raise _refusal(site_dir, f"holds {files} that no build wrote, such as {min(strange)}")


@contextlib.contextmanager
def taking_inventory(site_dir: Path) -> Iterator[None]:
    """List the files that a build within the block leaves, for the next to know them by."""
    _write_inventory(site_dir, is_complete=False)
    try:
        yield
    finally:
        _write_inventory(site_dir, is_complete=True)


def _write_inventory(site_dir: Path, *, is_complete: bool) -> None:
    unlisted = set(urls.SECTIONS) - {urls.KNOWN_BUGS}  # which is small, and may be the site's own
    tops = [path for path in site_dir.glob("[!.]*") if f"{path.name}/" not in unlisted]
    names = [path.name for path in tops if not path.is_dir()]
    names += [name for top in tops if top.is_dir() for name in _files_in(site_dir, f"{top.name}/")]
    write_files({site_dir / SITE_INVENTORY: json.dumps([sorted(names), is_complete]).encode()})


def _read_inventory(site_dir: Path) -> tuple[set[str], bool]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        names, is_complete = json.loads((site_dir / SITE_INVENTORY).read_bytes())
        return set(names), is_complete
    return set(), False


def _was_built(site_dir: Path) -> bool:
    return (site_dir / SITE_INVENTORY).is_file() or (site_dir / "assets" / "faultbook").is_dir()


def _files_in(site_dir: Path, url: str = "") -> Iterator[str]:
    with os.scandir(site_dir / url) as scan:
        for entry in scan:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(site_dir, f"{url}{entry.name}/")
            elif entry.name not in _LEFT_ALONE:
                yield url + entry.name


def _checkouts_below(site_dir: Path) -> Iterator[str]:
    for section in filter(Path.is_dir, (site_dir / name for name in urls.SECTIONS)):
        names = os.listdir(section)
        yield from (f"{section.name}/{n}" for n in names if os.path.lexists(f"{section}/{n}/.git"))
    for parent, folders, files in os.walk(site_dir):
        if parent == str(site_dir):  # hidden folders stay, and ours are too large to walk
            folders[:] = [f for f in folders if f[0] != "." and f"{f}/" not in urls.SECTIONS]
        elif ".git" in (*folders, *files):
            yield os.path.relpath(parent, site_dir)


def _has_work_in_git(site_dir: Path) -> bool:
    if not any(site_dir.glob("[!.]*")):
        return False
    if ".git" in site_dir.parts or (top := top_of_checkout(site_dir)) == site_dir:
        return True
    return bool(top and Git(site_dir, "").answer("ls-files", "--", ":!.*"))


def _refusal(site_dir: Path, cause: str) -> FaultbookError:
    return FaultbookError(f"{site_dir}: {cause}, and a build empties its folder; name another")
