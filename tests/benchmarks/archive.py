"""An archive's builds and searches. 100,000 cases need 20 GB of disk.

python -m tests.benchmarks.archive CASES [FOLDER]

A FOLDER is kept, and a later run there uses its records and its cache again.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from faultbook.records.hashes import record_hash
from tests.benchmarks import corpus
from tests.benchmarks.measure import FAULTBOOK, forget_site, measure
from tests.browser.serving import chromium, find_chromium, free_port, serving

_BUILD = [*FAULTBOOK, "build", "--strict"]
_MAX_SERVED = 10_000  # serving builds a second copy of the site


def run(root, count, rounds=3):
    """Yields each figure as it is measured."""
    small, large = root / "1", root / str(count)
    for folder, size in ((small, 1), (large, count)):
        if not (folder / "mkdocs.yml").exists():
            corpus.write_casebook(folder, size)
    measure(_BUILD, small)
    first = measure(_BUILD, large, watch_memory=True)
    yield "first build", _tally(first)
    yield "first build, s", first.wall
    yield "first build, peak MB", first.peak_mb
    yield "cache, MB", sum(p.stat().st_size for p in (large / ".cache").rglob("*")) / 1e6

    one_cpu = statistics.median(_without_site(small).cpu for _ in range(rounds))
    cached = _without_site(large)
    yield "build with runs cached", _tally(cached)
    yield "build with runs cached, s", cached.wall
    yield "build with runs cached, ms of CPU a case", 1000 * (cached.cpu - one_cpu) / (count - 1)
    yield "build with runs cached, peak MB", cached.peak_mb
    yield "the first case's page, bytes", (large / "site/cases/gen-1/index.html").stat().st_size

    edits = [(_without_site(small).wall, _after_an_edit(large).wall) for _ in range(rounds)]
    yield from _beside_one_case("rebuild after one edit", edits)
    if count <= _MAX_SERVED:
        yield from _beside_one_case("rebuild in serve", _served_edits(small, large, rounds))
    if find_chromium():
        yield from _searches(large / "site", count, rounds)


def _beside_one_case(name, pairs):
    """Each rebuild has a recent one-case build beside it, since a shared machine's speed drifts."""
    yield f"{name}, s", statistics.median(rebuild for _, rebuild in pairs)
    yield f"{name}, times a one-case build", statistics.median(ours / one for one, ours in pairs)


def _tally(cost):
    line = next(line for line in cost.output.splitlines() if " executed, " in line)
    return line.partition(": ")[2]


def _without_site(root):
    forget_site(root)
    return measure(_BUILD, root, watch_memory=True)


def _after_an_edit(root):
    _edit(root)
    return measure(_BUILD, root)


def _served_edits(small, root, rounds):
    """From saving a record to the end of the rebuild, the watcher's delay included."""
    command = [*FAULTBOOK, "serve", "--dev-addr", f"127.0.0.1:{free_port()}"]
    ones, timings = [_without_site(small).wall for _ in range(rounds)], []
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            next(line for line in server.stderr if "Serving on" in line)
            for _ in range(rounds):
                time.sleep(1)
                _edit(root)
                started = time.perf_counter()
                next(line for line in server.stderr if "Documentation built" in line)
                timings.append(time.perf_counter() - started)
        finally:
            server.terminate()
    return list(zip(ones, timings, strict=True))


def _edit(root):
    path = root / "records" / "000" / f"{corpus.case_id(1)}.json"
    record = json.loads(path.read_text())
    record["abstract"] += " Edited."
    path.write_text(json.dumps(record | {"sha256": record_hash(record)}))


def _searches(site, count, rounds):
    queries = {"an id": corpus.case_id(count // 2), "the commonest word": corpus.COMMONEST_WORD}
    # Pagefind fetches a word with its neighbours in the alphabet, so one word could be lucky.
    others = corpus.Vocabulary().words[1:5]
    queries |= {f"the word of rank {rank}": word for rank, word in enumerate(others, 2)}
    with serving(site) as server, chromium() as browser:
        for name, query in queries.items():
            tries = [_first_search(browser, server, query) for _ in range(rounds)]
            seconds, size = map(statistics.median, zip(*tries, strict=True))
            yield f"first search for {name}, s", seconds
            yield f"first search for {name}, KB", size / 1000


def _first_search(browser, server, query):
    """From the last keystroke to the results, with an empty cache. Nothing is compressed."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url, wait_until="networkidle")
        before, started = server.bytes_sent, time.perf_counter()
        page.fill("[data-fb-search] input", query)
        page.wait_for_function("() => document.querySelector('[data-fb-search] .fb-list a')")
        return time.perf_counter() - started, server.bytes_sent - before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, figure in run(Path((sys.argv[2:] or [scratch])[0]), int(sys.argv[1])):
            print(
                f"{name}: {f'{figure:,.2f}' if isinstance(figure, float) else figure}", flush=True
            )
