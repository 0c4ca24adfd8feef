"""The site's own pages: their text for search, and their links to cases."""

import contextlib
import os
from pathlib import Path

import msgspec
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from faultbook.base.errors import FaultbookError
from faultbook.base.folders import make_cache_folder
from faultbook.base.writing import write_files
from faultbook.integrations.stand_ins import with_slash
from faultbook.site.links import resolve_feed_links
from faultbook.site.search.documents import ManualPage


class Note(msgspec.Struct):
    modified: int | None  # when the source was, if it is a file
    case_names: list[str] = []
    searched: ManualPage | None = None


class Manual:
    """Remembers them between builds, since `--dirty` skips most."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._notes: dict[str, Note] = {}

    def note(self, file: File) -> Note:
        if file.src_uri not in self._notes:
            self._notes[file.src_uri] = Note(_modified(file))
        return self._notes[file.src_uri]

    def recall_unchanged(self, files: Files) -> None:
        """Take the notes on the pages that MkDocs will skip, or have it build them after all."""
        try:
            stored = msgspec.json.decode(self._store.read_bytes(), type=dict[str, Note])
        except (OSError, msgspec.DecodeError):
            stored = {}
        for file in files.documentation_pages():
            if file.is_modified():
                continue
            note = stored.get(file.src_uri)
            if note and note.modified == _modified(file):
                self._notes[file.src_uri] = note
            else:
                os.unlink(file.abs_dest_path)

    def save(self) -> None:
        with contextlib.suppress(OSError, UnicodeError, FaultbookError):
            make_cache_folder(self._store.parent)
            write_files({self._store: msgspec.json.encode(self._notes)})

    def searched_pages(self) -> list[ManualPage]:
        return [note.searched for _, note in sorted(self._notes.items()) if note.searched]

    def case_links(self) -> list[tuple[str, str]]:
        return [(page, name) for page, note in self._notes.items() for name in note.case_names]


def _modified(file: File) -> int | None:
    path = file.abs_src_path
    return os.stat(path).st_mtime_ns if path and os.path.exists(path) else None


def link_feeds(config: MkDocsConfig) -> None:
    """Mend the `case:` links in mkdocs-rss-plugin's feeds, which render a page's Markdown anew."""
    for plugin in config.plugins.values():
        for name in getattr(plugin, "config", {}).get("feeds_filenames", {}).values():
            if (path := Path(config.site_dir, name)).is_file():
                feed = path.read_text(encoding="utf-8")
                feed = resolve_feed_links(feed, with_slash(config.site_url))
                path.write_text(feed, encoding="utf-8")
