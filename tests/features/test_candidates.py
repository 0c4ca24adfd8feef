import pytest

from faultbook.base.errors import FaultbookError
from faultbook.features.capture.candidates import candidate_at, candidates_in

URL = "https://example.com/acme/shop"


def test_a_range_has_each_commit_after_its_parents_and_a_merge_its_own_title(repo, open_checkout):
    start = repo.commit()
    repo.git("switch", "--create", "topic")
    inner = [repo.commit("Add a test"), repo.commit("Fix it")]
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "topic", "-m", "Merge pull request #7 from a/b\n\nTax once")
    *singles, merge = candidates_in(open_checkout(repo.root), f"{start}..")
    assert [(c.broken, c.fixed) for c in singles] == [(start, inner[0]), tuple(inner)]
    assert (merge.broken, merge.merged, merge.title) == (start, tuple(inner), "Tax once")
    assert merge.issues == (7,)


def test_a_range_may_reach_past_the_first_commit(repo, tmp_path, open_checkout):
    _, second = repo.commit(), repo.commit("Second")
    assert [each.fixed for each in candidates_in(open_checkout(repo.root), "@~200..@")] == [second]
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    with pytest.raises(FaultbookError, match="--unshallow"):
        candidates_in(open_checkout(shallow.root), "@~200..@")


def test_only_the_repositorys_own_issues_are_found(repo, open_checkout):
    repo.commit()
    repo.commit(f"Fix (#12)\n\nSee GH-3, #12, {URL}/issues/4; not a/b#5, &#6; #7fa or x.org/#8")
    checkout = open_checkout(repo.root, url=URL)
    assert candidate_at(checkout, "HEAD", None, None).issues == (12, 3, 4)


def test_a_base_makes_patches_of_what_a_squash_would_lose(repo, open_checkout):
    older, merged_attempt = repo.commit(), repo.commit("Try")
    fork = repo.commit("Other")
    repo.git("switch", "--create", "topic")
    attempt, fix = repo.commit("Try again"), repo.commit("Fix", {"a": "1"})
    repo.git("branch", "--force", "main", repo.git("commit-tree", "-p", fork, "-mOn", "@^{tree}"))
    checkout = open_checkout(repo.root)

    def versions(*arguments):
        found = candidate_at(checkout, *arguments)
        return found.broken, found.attempt, found.fixed, sorted(found.patches)

    assert versions(None, None, "main") == (fork, None, fix, ["fixed"])
    assert versions("HEAD", attempt, "main") == (fork, attempt, fix, ["attempt", "fixed"])
    assert versions("HEAD", merged_attempt, "main") == (older, merged_attempt, fix, ["fixed"])
    assert versions("HEAD", merged_attempt, None) == (older, merged_attempt, fix, [])
    repo.write({"a": "22"})
    assert versions(None, None, "main") == (fork, None, None, ["fixed"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("nope", None, None), "lacks a commit `nope`"),
        (("--all", None, None), "lacks a commit `--all`"),
        (("HEAD~", None, None), "is the first commit"),
        (("HEAD", "HEAD", None), "names the fix itself"),
    ],
)
def test_a_revision_that_cannot_be_a_fix_is_refused(repo, open_checkout, arguments, cause):
    repo.commit(), repo.commit("Second")
    with pytest.raises(FaultbookError, match=cause):
        candidate_at(open_checkout(repo.root), *arguments)
