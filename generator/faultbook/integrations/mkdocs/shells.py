"""Add stand-in pages for MkDocs to render, and turn them into our shells."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from faultbook.base.errors import FaultbookError
from faultbook.building.plan import EditLinks
from faultbook.integrations import stand_ins
from faultbook.integrations.pages import CASES_PAGE, CASES_TITLE
from faultbook.site import shell
from faultbook.site.theme import Theme

STAND_INS = {f"{url}index.md": depth for depth, url in stand_ins.URLS.items()}

_UNLISTED = "search: {exclude: true}\ndraft: true"  # the second keeps a page out of RSS feeds
_TOP = "# Content"  # "Skip to content" leads to its anchor, which our own <h1> has
_CASES_SOURCE = f"---\ntitle: {CASES_TITLE}\nhide: [toc]\n{_UNLISTED}\n---\n{_TOP}\n"
_STAND_IN_SOURCE = (
    f"---\ntitle: {shell.TITLE}\ndescription: {shell.DESCRIPTION}\n{_UNLISTED}\n"
    f"social: {{cards: false}}\n---\n{_TOP}\n\n## {shell.HEADING}\n"
)


def is_ours(page: Page) -> bool:
    return page.file.src_uri == CASES_PAGE or page.file.src_uri in STAND_INS


def drop_tags(page: Page, config: MkDocsConfig) -> None:
    """Remove the tags that a page has inherited from a `.meta.yml`, so that no list shows it."""
    for plugin in config.plugins.values():
        page.meta.pop(getattr(plugin, "config", {}).get("tags_name_property", "tags"), None)


class Shells:
    def __init__(self) -> None:
        self.rendered: dict[str, str] = {}
        self.edit_links: EditLinks | None = None

    def add_pages(self, files: Files, config: MkDocsConfig) -> None:
        sources = {CASES_PAGE: _CASES_SOURCE} | dict.fromkeys(STAND_INS, _STAND_IN_SOURCE)
        for uri, content in sources.items():
            files.append(
                File.generated(config, uri, content=content, inclusion=InclusionLevel.NOT_IN_NAV)
            )
        # MkDocs has several ways to make an edit link, so let it make one, and keep the pattern.
        sample = File.generated(config, f"{stand_ins.FOLDER}.md", content="")
        sample.edit_uri = EditLinks.PLACE
        if pattern := Page(None, sample, config).edit_url or config.repo_url:
            self.edit_links = EditLinks(pattern, Path(config.docs_dir))

    def theme(self, config: MkDocsConfig) -> Theme:
        for uri in sorted({CASES_PAGE, *STAND_INS} - self.rendered.keys()):
            raise FaultbookError(f"another plugin has removed `{uri}`, which Faultbook needs")
        return stand_ins.make_theme(
            {depth: self.rendered[uri] for uri, depth in STAND_INS.items()},
            self.rendered[CASES_PAGE],
            site_name=config.site_name,
            site_url=config.site_url,
            language=str(config.theme.get("language") or "en"),
            use_directory_urls=config.use_directory_urls,
            overrides=stand_ins.overrides_folder(config.theme.custom_dir),
        )
