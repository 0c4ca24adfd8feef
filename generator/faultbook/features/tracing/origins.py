"""Finding the commit from which a bug dates, and judging whether it brought the bug in."""

from collections.abc import Iterator, Sequence

from faultbook.checking.accidents import AccidentError
from faultbook.checking.probes.commits import AS_DECLARED, CommitProbe, Setting, held_to, own_to
from faultbook.evidence.timeline import Answer, Origin, OriginKind, Presence
from faultbook.features.tracing.bisecting import oldest_with_bug


def answer_of(probe: CommitProbe, commit: str) -> tuple[Answer, Setting]:
    """Ask a commit in the case's own environment, and in its own if that cannot tell."""
    return probe.ask_in_turn(
        commit, (held_to(probe.history.broken.id), AS_DECLARED, own_to(commit))
    )


def judged(probe: CommitProbe, commit: str, answer: Answer) -> Origin:
    """Blame a commit that has the bug only if each parent passes where the commit fails."""
    parents, day = probe.checkout.commit(commit).parents, probe.checkout.commit(commit).day
    answers = [(parent, _beside(probe, parent, commit)) for parent in parents]
    in_doubt = [pair for pair in answers if pair[1].bug != "absent"]
    parent, of_parent = next(iter(in_doubt or answers), (None, None))
    kind: OriginKind = "regression" if answers and not in_doubt else "no_later_than"
    return Origin(
        commit=commit,
        day=day.isoformat(),
        kind=kind,
        answer=answer,
        parent=parent,
        of_parent=of_parent,
    )


def _beside(probe: CommitProbe, parent: str, commit: str) -> Answer:
    answer, setting = answer_of(probe, parent)
    if answer.bug != "absent" or probe.ask(commit, setting).bug == "present":
        return answer
    finding = "passes, but only with a Python or packages under which its child shows no such bug"
    return Answer(bug="unknown", finding=finding, day=answer.day, python=answer.python)


def find_origin(probe: CommitProbe, paths: Sequence[str]) -> Origin:
    """Search back from broken. The commits that changed these paths are tried first.

    Raises `AccidentError`, since what the machine spoilt must not pass for the end of the search.
    """
    commit = probe.history.broken.id
    if (answer := answer_of(probe, commit)[0]).bug != "present":
        raise AccidentError(f"its broken version, run again, {answer.finding or 'passes'}")
    while older := next(_older_with_bug(probe, commit, paths), None):
        commit = older
    origin = judged(probe, commit, answer_of(probe, commit)[0])
    for answer in probe.answers.values():
        _soundly(answer)
    return origin


def _older_with_bug(probe: CommitProbe, commit: str, paths: Sequence[str]) -> Iterator[str]:
    """Go as far as can be along each parent's own line. One that has the bug goes first."""
    parents = probe.checkout.commit(commit).parents
    asked = [(parent, *answer_of(probe, parent)) for parent in parents]
    for parent, answer, setting in sorted(asked, key=lambda each: each[1].bug != "present"):
        if _soundly(answer) == "absent":
            continue
        if answer.bug == "unknown":  # what lies beyond it is likeliest to run as its child does
            setting = answer_of(probe, commit)[1]
        elif setting == AS_DECLARED and probe.ask(parent, held_to(parent)).bug == "present":
            setting = held_to(parent)  # which spares a build for each commit
        # A branch ends where it left the main line, which has its own turn.
        span = [parent] if parent == parents[0] else [parent, f"^{parents[0]}"]
        line = [commit, *_first_parents(probe, *span)]
        line += probe.checkout.commit(line[-1]).parents[:1] if line[1:] else [parent]
        suspects = set(_first_parents(probe, *span, paths=paths)) if paths else set()

        def ask(each: str, setting: Setting = setting) -> Presence:
            return _soundly(probe.ask(each, setting))

        # A build must be able to see the bug there again, without knowing how it was found.
        found = (oldest_with_bug(line, ask, suspects), parent)
        yield from (c for c in found if c != commit and answer_of(probe, c)[0].bug == "present")


def _first_parents(probe: CommitProbe, *span: str, paths: Sequence[str] = ()) -> list[str]:
    # By name alone, so that a file is followed into another folder.
    names = {"".join(f"\\{c}" for c in path.rpartition("/")[2]) for path in paths}
    patterns = (f":(glob)**/{name}" for name in names)
    return (
        probe.checkout.git.run("rev-list", "--first-parent", *span, "--", *patterns)
        .decode()
        .split()
    )


def _soundly(answer: Answer) -> Presence:
    if answer.is_spoilt:
        raise AccidentError(f"a commit {answer.finding}")
    return answer.bug
