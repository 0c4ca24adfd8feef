import threading

from mkdocs.livereload import LiveReloadServer

from faultbook.config.options import Options
from faultbook.integrations.preview import follow_checkouts, watch
from faultbook.repositories.model import Repository
from tests.repositories.making import Repo


def test_an_edit_made_during_a_build_is_seen_once_it_ends(tmp_path):
    rebuilt, building = threading.Event(), threading.Lock()
    server = LiveReloadServer(rebuilt.set, "127.0.0.1", 0, str(tmp_path), polling_interval=0.01)
    server.build_delay = 0.01
    watch(server, [tmp_path], building)
    serving = threading.Thread(target=server.serve)
    with building:
        serving.start()
        assert not rebuilt.wait(0.5)  # the watcher takes its first look meanwhile
        (tmp_path / "record.json").write_text("{}")
        assert not rebuilt.wait(0.3)
    try:
        assert rebuilt.wait(30)
    finally:
        server.shutdown(wait=True)
        serving.join()


def test_the_preview_follows_a_checkout_s_tracked_files_new_modules_and_commits(tmp_path):
    repo, rebuilt = Repo(tmp_path), threading.Event()
    repo.commit("Start", {"shop.py": "A = 1"})
    shop = Repository(name="shop", path=tmp_path)
    options = Options(cache_dir=tmp_path / ".cache", repos={"shop": shop})
    server = LiveReloadServer(rebuilt.set, "127.0.0.1", 0, str(tmp_path), polling_interval=0.01)
    server.build_delay = 0.01
    follow_checkouts(server, options, threading.Lock())
    serving = threading.Thread(target=server.serve)
    serving.start()
    try:
        repo.write({"serve.log": "Serving"})
        assert not rebuilt.wait(1.2)
        repo.write({"untracked.py": ""})
        assert rebuilt.wait(30)
        rebuilt.clear()
        repo.write({"shop.py": "A = 2"})
        assert rebuilt.wait(30)
        rebuilt.clear()
        repo.git("commit", "--all", "--message", "The page names the commit")
        assert rebuilt.wait(30)
    finally:
        server.shutdown(wait=True)
        serving.join()
