"""Stand-ins are pages that a site generator renders for us. They become the theme's shells."""

import functools
from collections.abc import Mapping
from pathlib import Path

from faultbook.base.folders import tree_digest
from faultbook.site import shell
from faultbook.site.shell import Shell
from faultbook.site.theme import Theme

FOLDER = "faultbook-shell"
# One for each depth of our URLs, since a theme's links are relative.
URLS = {depth: f"{FOLDER}/{'x/' * (depth - 1)}" for depth in (1, 2, 3)}
BODY = f"<h1>{shell.BODY}</h1>"


def overrides_folder(custom_dir: str | Path | None) -> Path | None:
    return Path(custom_dir, "faultbook") if custom_dir else None


def make_theme(
    stand_ins: Mapping[int, str],
    cases_page: str,
    *,
    site_name: str,
    site_url: str | None,
    language: str,
    use_directory_urls: bool,
    overrides: Path | None,
) -> Theme:
    """Make the theme from the rendered stand-ins, by depth, and the rendered list of cases."""
    shell_of = functools.partial(Shell.of, use_directory_urls=use_directory_urls)
    return Theme(
        site_name=site_name,
        site_url=with_slash(site_url),
        language=language,
        shells={
            depth: shell_of(shell.with_preview_image(page, cases_page), URLS[depth])
            for depth, page in stand_ins.items()
        },
        cases_shell=shell_of(cases_page, None),
        overrides=str(overrides) if overrides else None,
        templates_digest=tree_digest([str(overrides)] if overrides else []),
    )


def with_slash(site_url: str | None) -> str:
    """End a site's URL with the slash that mike leaves off."""
    return f"{site_url.rstrip('/')}/" if site_url else ""
