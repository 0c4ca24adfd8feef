"""Check a site's configuration, and add our styles, scripts and search box to it."""

from pathlib import Path

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin, get_plugins

from faultbook.base.errors import FaultbookError
from faultbook.base.redaction import public_url
from faultbook.config.options import Options
from faultbook.integrations import pages
from faultbook.integrations.cases import check_folders
from faultbook.integrations.config_file import MATERIAL_THEMES
from faultbook.integrations.mkdocs.navigation import mark_our_urls

_PARTIALS = str(Path(__file__).parent / "theme")


class _Enabled(base.Config):
    enabled = config_options.Type(bool, default=True)


class _SearchBox(BasePlugin[_Enabled]):
    """Make Material draw its header's box, which needs a plugin under its search's name."""


def configure(config: MkDocsConfig, options: Options) -> None:
    material = [d for d in config.theme.dirs if Path(d).parts[-2:] == ("material", "templates")]
    if not material:
        raise FaultbookError("Faultbook needs Material: set `theme: {name: material}`")
    if "i18n" in config.plugins:
        raise FaultbookError(
            "the `i18n` plugin cannot take generated pages; give the cases a site of their own"
        )
    check_folders(options, docs_dir=Path(config.docs_dir), site_dir=Path(config.site_dir))
    for key in pages.URL_SETTINGS:
        config[key] = config[key] and public_url(config[key])
    if pages.script_url() in map(str, config.extra_javascript):
        return  # this configuration was built before
    script = config_options.ExtraScriptValue(pages.script_url())
    script.type = "module"
    config.extra_javascript.append(script)
    config.extra_css[:0] = pages.style_urls()
    config.nav = mark_our_urls(config.nav)
    # From a disk, browsers load no module.
    is_offline = any(_is_enabled(config, f"{theme}/offline") for theme in MATERIAL_THEMES)
    if options.search == "site" and not is_offline:
        config.theme.dirs.insert(config.theme.dirs.index(material[0]), _PARTIALS)
        installed = get_plugins()
        # The fork's header looks for its own name, even where the theme is called `material`.
        for name in (f"{theme}/search" for theme in MATERIAL_THEMES):
            if name in installed and not _is_enabled(config, name):
                box = _SearchBox()
                box.load_config({})
                config.plugins[name] = box


def _is_enabled(config: MkDocsConfig, name: str) -> bool:
    return name in config.plugins and bool(config.plugins[name].config.get("enabled", True))
