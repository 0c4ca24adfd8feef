from faultbook.base.folders import tree_digest
from tests.execution.support import needs_posix


def digest(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return tree_digest([str(folder)])


def test_names_and_contents_count(tmp_path):
    trees = [{"a": "1"}, {"a": "2"}, {"b": "1"}, {"b/a": "1"}, {"a": "1", "b": ""}]
    assert len({digest(tmp_path / str(n), tree) for n, tree in enumerate(trees)}) == len(trees)


def test_the_place_and_the_litter_of_tools_do_not(tmp_path):
    litter = {"__pycache__/a.pyc": "", ".git/HEAD": "", ".DS_Store": ""}
    assert digest(tmp_path / "x", {"a": "1"}) == digest(tmp_path / "y", {"a": "1", **litter})


@needs_posix
def test_a_linked_folder_counts_and_a_loop_ends(tmp_path):
    digest(tmp_path, {"src/a": "", "shared/b": "1"})
    (tmp_path / "src/shared").symlink_to(tmp_path / "shared")
    (tmp_path / "src/loop").symlink_to(tmp_path / "src")
    before = digest(tmp_path / "src", {})
    assert digest(tmp_path / "src", {"shared/b": "2"}) != before
