"""Read a site's mkdocs.yml, and lay out the theme and the configuration that Zensical is given."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zensical_ui

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import tree_digest
from faultbook.base.redaction import public_url
from faultbook.config.options import Options
from faultbook.config.settings import options_from
from faultbook.integrations import pages, stand_ins
from faultbook.integrations.config_file import MATERIAL_THEMES, find_plugin, read_config
from faultbook.site import shell
from faultbook.site.theme import static_files

STAND_INS = {depth: f"{url}index.html" for depth, url in stand_ins.URLS.items()}
CASES_STAND_IN = f"{stand_ins.FOLDER}/cases.html"
DESCRIPTION = f"{stand_ins.FOLDER}/site.json"

_THEME = Path(__file__).parent / "theme"
_ASSETS = Path(__file__).parent / "assets"
_SEARCH_BOX = "partials/search.html"
_WRAPPED = ("base.html", "sitemap.xml")  # ours change the context, and then extend the site's


@dataclass(frozen=True)
class Project:
    config_file: Path
    config: dict[str, Any]
    options: Options

    @classmethod
    def read(cls, config_file: Path) -> "Project":
        config = read_config(config_file)
        options = options_from(find_plugin(config, "faultbook") or {}, config_file)
        project = cls(config_file.absolute(), config, options)
        if project.theme.get("name") not in (None, "zensical", *MATERIAL_THEMES):
            raise FaultbookError("Faultbook needs Material: set `theme: {name: material}`")
        return project

    @property
    def root(self) -> Path:
        return self.config_file.parent

    @property
    def docs_dir(self) -> Path:
        return self.root / str(self.config.get("docs_dir") or "docs")

    @property
    def theme(self) -> dict[str, Any]:
        theme = self.config.get("theme")
        return theme if isinstance(theme, dict) else {"name": theme}

    @property
    def custom_dir(self) -> Path | None:
        folder = self.theme.get("custom_dir")
        return self.root / str(folder) if folder else None

    @property
    def has_our_search(self) -> bool:
        # From a disk, browsers load no module.
        return self.options.search == "site" and not self.uses("offline")

    def uses(self, plugin: str) -> bool:
        options = find_plugin(self.config, plugin, in_disabled_groups=False)
        return isinstance(options, dict) and bool(options.get("enabled", True))

    def listed(self, key: str) -> list[Any]:
        value = self.config.get(key) or []
        if not isinstance(value, list):
            raise FaultbookError(f"{self.config_file.name}: `{key}` must be a list")
        return value


def our_files() -> dict[str, Path]:
    """Map the URL of each static file to its source."""
    return static_files() | {_assets_url() + path.name: path for path in _ASSETS.glob("[!.]*")}


def lay_out_theme(project: Project, folder: Path) -> dict[str, Any]:
    """Join our templates and the user's, and return the settings that put them to use."""
    if project.custom_dir and not project.custom_dir.is_dir():
        raise FaultbookError(f"theme.custom_dir: {project.custom_dir} is not a folder")
    ours, theirs = _files_in(_THEME), _files_in(project.custom_dir) if project.custom_dir else {}
    if not project.has_our_search:
        del ours[_SEARCH_BOX]
    for name in _WRAPPED:
        zensicals = Path(zensical_ui.get_theme_dir(), name)
        ours[f"{stand_ins.FOLDER}/{name}"] = theirs.pop(name, zensicals)
    shutil.rmtree(folder, ignore_errors=True)
    for name, source in (ours | theirs).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
        # A template with a new time would discard all of Zensical's cache.
        os.utime(folder / name, ns=(source.stat().st_mtime_ns,) * 2)
    return _settings(project, folder)


def _settings(project: Project, theme_folder: Path) -> dict[str, Any]:
    templates = [*STAND_INS.values(), CASES_STAND_IN, DESCRIPTION]
    styles, scripts = pages.style_urls(), [pages.script_url(), f"{_assets_url()}keep-anchor.js"]
    if project.has_our_search:
        styles.append(f"{_assets_url()}search-dialog.css")
        scripts.append(f"{_assets_url()}search-dialog.js")
    return {
        **{k: public_url(str(url)) for k in pages.URL_SETTINGS if (url := project.config.get(k))},
        "theme": {
            "name": "material",
            "custom_dir": str(theme_folder),
            "static_templates": [*(project.theme.get("static_templates") or []), *templates],
        },
        "extra_css": [*styles, *project.listed("extra_css")],
        "extra_javascript": [
            *project.listed("extra_javascript"),
            *({"path": url, "type": "module"} for url in scripts),
        ],
        "extra": {
            "faultbook": {  # for our templates
                "has_search": project.has_our_search,
                "cases_page": pages.CASES_PAGE,
                "cases_title": pages.CASES_TITLE,
                "other_cases_title": pages.OTHER_CASES_TITLE,
                "title": shell.TITLE,
                "description": shell.DESCRIPTION,
                "heading": shell.HEADING,
                "body": stand_ins.BODY,
                "urls": list(stand_ins.URLS.values()),
            }
        },
    }


def _assets_url() -> str:
    return f"assets/faultbook/{tree_digest([str(_ASSETS)])[:10]}/"


def _files_in(folder: Path) -> dict[str, Path]:
    walk = os.walk(folder, followlinks=True)
    paths = (Path(parent, name) for parent, _, names in walk for name in names)
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
