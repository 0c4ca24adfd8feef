import pytest

from faultbook.base.errors import FaultbookError
from faultbook.integrations.config_file import written_options
from faultbook.scaffold.plugin_list import with_plugin

DEFAULTS = "\nplugins:\n  - search\n  - faultbook\n"
TAGS = """\
site_url: !ENV [URL, 'https://example.com']   # café
markdown_extensions:
  - pymdownx.emoji:
      emoji_index: !!python/name:material.extensions.emoji.twemoji
"""
EDITS = {
    "absent": ("a: 1\n", "a: 1\n" + DEFAULTS),
    "absent, beside tags": (TAGS, TAGS + DEFAULTS),
    "no last newline": ("a: 1 # one", "a: 1 # one\n" + DEFAULTS),
    "YAML 1.1 words": ("a: [yes, 'on', 010]\n", "a: [yes, 'on', 010]\n" + DEFAULTS),
    "byte-order mark": ("\ufeffplugins: [a]\n", "\ufeffplugins: [a, faultbook]\n"),
    "null": ("plugins:\na: 1\n", DEFAULTS[1:] + "a: 1\n"),
    "null, commented": ("plugins: # none\n", "plugins: # none\n  - search\n  - faultbook\n"),
    "list": (
        "plugins:  # ours\n    - a:\n        b: 1\n        # c: 2\n\n# next\nz: 1\n",
        "plugins:  # ours\n    - a:\n        b: 1\n        # c: 2\n"
        "    - faultbook\n\n# next\nz: 1\n",
    ),
    "list, not indented": ("plugins:\n- a\nz: 1\n", "plugins:\n- a\n- faultbook\nz: 1\n"),
    "list, at the very end": ("plugins:\n  - a", "plugins:\n  - a\n  - faultbook\n"),
    "list ending in text": (
        "plugins:\n  - a:\n      b: |\n        # c\n",
        "plugins:\n  - a:\n      b: |\n        # c\n  - faultbook\n",
    ),
    "mapping": ("plugins:\n  a:\nz: 1\n", "plugins:\n  a:\n  faultbook: {}\nz: 1\n"),
    "empty flow list": ("plugins: []\n", "plugins:\n  - faultbook\n"),
    "flow mapping": ("plugins: {a: {}}\n", "plugins: {a: {}, faultbook: {}}\n"),
    "flow file": ('{"a": 1}', '{"a": 1, plugins: [search, faultbook]}\n'),
    "another's plugins": ("extra:\n  plugins: [a]\n", "extra:\n  plugins: [a]\n" + DEFAULTS),
}


@pytest.fixture
def config(tmp_path):
    return tmp_path / "mkdocs.yml"


def edited(config, text):
    config.write_bytes(text.encode())
    config.write_bytes(with_plugin(config).content)
    assert written_options(config) == {}
    return config.read_bytes().decode()


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=EDITS)
def test_only_the_entry_is_added(config, before, after):
    assert edited(config, before) == after
    if "\n" in before:
        assert edited(config, before.replace("\n", "\r\n")) == after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("base", "added"),
    [
        ("a: 1\n", DEFAULTS),
        ("plugins:\n  search: {}\n", "\nplugins:\n  faultbook: {}\n"),
        ("plugins: [tags]\nz: 1\n", "\nplugins: [tags, faultbook]\n"),
        (
            "plugins:\n- a:\n    b: !ENV B\nz: 1\n",
            "\nplugins:\n  - a:\n      b: !ENV B\n  - faultbook\n",
        ),
    ],
)
def test_inherited_plugins_stay_on(config, tmp_path, base, added):
    (tmp_path / "base.yml").write_text(base)
    (tmp_path / "middle.yml").write_text("INHERIT: base.yml\n")
    assert edited(config, "INHERIT: middle.yml\n") == "INHERIT: middle.yml\n" + added


@pytest.mark.parametrize(
    "text",
    [
        "plugins: !ENV [PLUGINS, [search]]\n",
        "extra: &shared [a]\nplugins: *shared\n",
        "plugins: &shared [a]\nextra: *shared\n",
        "extra: &shared {plugins: [a]}\n<<: *shared\n",
        "plugins: search\n",
        "plugins: [a]\nplugins: [b]\n",
        "plugins: [\n  a,  # a comment that would be lost\n]\n",
        "- a list\n",
    ],
)
def test_what_cannot_be_edited_safely_is_refused(config, text):
    config.write_text(text)
    with pytest.raises(FaultbookError, match=r"mkdocs\.yml: plugins: cannot be edited safely"):
        with_plugin(config)


@pytest.mark.parametrize(
    ("plugins", "kept"),
    [
        ("  - search", {}),
        ("  - faultbook  # ours\n  - search", {}),
        ("  faultbook:", {}),
        ("  - faultbook:\n      jobs: 2  # ours", {"jobs": 2}),
        ("  - faultbook:\n      repos:\n        a: {path: a}", {"repos": {"a": {"path": "a"}}}),
    ],
)
def test_options_join_those_that_are_there(config, plugins, kept):
    config.write_text(f"plugins:\n{plugins}\n\n# next\nz: 1\n")
    config.write_bytes(with_plugin(config, {"repos": {"shop": {"path": "."}}}).content)
    repos = kept.get("repos", {}) | {"shop": {"path": "."}}
    assert written_options(config) == kept | {"repos": repos}
    assert config.read_text().endswith("\n\n# next\nz: 1\n")
