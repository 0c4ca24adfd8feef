import os

from faultbook.execution.guest.removal import remove
from tests.execution.support import needs_posix

pytestmark = needs_posix


def test_locked_folders_and_those_deeper_than_a_path_are_removed(tmp_path):
    (tmp_path / "run/locked/inner").mkdir(parents=True)
    (tmp_path / "run/locked").chmod(0)
    folder = os.open(tmp_path / "run", os.O_RDONLY)
    for _ in range(200):
        os.mkdir("d" * 50, dir_fd=folder)
        parent, folder = folder, os.open("d" * 50, os.O_RDONLY, dir_fd=folder)
        os.close(parent)
    os.close(folder)
    remove(str(tmp_path / "run"))
    assert list(tmp_path.iterdir()) == []


def test_a_link_is_removed_and_not_followed(tmp_path):
    for name in ("run", "other/kept"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "run/link").symlink_to(tmp_path / "other")
    remove(str(tmp_path / "run"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["kept", "other"]
